"""What can become of a record in an import, and the words for it."""

OUTCOMES = {
    "added": "added",
    "already_there": "already there",
    "sent_earlier": "sent before the interruption",
    "forgotten": "left out as forgotten",
    "under_forgotten_id": "left out as their peer or session was forgotten",
    "without_session": "left out with their session",
}
