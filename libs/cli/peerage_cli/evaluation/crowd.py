"""Trivial notes to bury a life's facts in, so that a briefing cannot simply hold everything."""

import random
from itertools import product

from peerage_cli.evaluation.lives import Life

NOTES = 300

_DEEDS = """
looked up, was sent a link about, heard a colleague mention, compared two opinions on,
scrolled past a post about, made a passing remark on, asked a quick question about,
saw a headline on
"""
_TOPICS = """
takeaway menus, bus timetables, holiday lets, slow cookers, greetings cards, breakdown cover,
energy tariffs, lawn care, meeting agendas, standing desks, unit tests, password managers,
dog walking, vitamin tablets, gym classes, savings accounts, homework apps, herbal teas,
hand luggage, broadband deals, alarm clocks, pay rises, party games, charity shops, eye tests,
jigsaw puzzles, slide templates, theatre seats, walking boots, air fryers, speed cameras,
cold remedies, calendar apps, farmers' markets, tax codes, evening courses, domain names,
flat-pack furniture, ferry crossings, expense claims, cake recipes, letter writing, house moves,
first aid, release notes
"""


def crowd_for(life: Life) -> list[str]:
    """The same each time. None states one of the life's facts."""
    pairs = product(_DEEDS.split(","), _TOPICS.split(","))
    notes = [f"{life.user} {deed.strip()} {topic.strip()}" for deed, topic in pairs]
    notes = [note for note in notes if not any(fact.is_in(note) for fact in life.facts)]
    return random.Random(0).sample(notes, min(NOTES, len(notes)))
