"""A small history with a wrong conclusion, a replaced one and an inference."""

from datetime import UTC, datetime, timedelta

from tests.harness.deriver_scripts import dream, dreaming, judging
from tests.harness.scripted_model import stating

MARKUP = '<img src=x onerror="name=1"><script>name=1</script>'
WRONG, SAID = "ada is allergic to shellfish", "My sister is allergic to shellfish."
INFERRED = "ada needs peanut-free meals that keep through a night shift"
FACTS = {
    "live in Porto": "ada lives in Porto",
    "moved to Lisbon": "ada lives in Lisbon",
    "night shifts": "ada is a nurse who works night shifts",
    "allergic to peanuts": "ada is allergic to peanuts",
    "shellfish": WRONG,
    "grams": {"text": "ada wants quantities in grams", "kind": "directive"},
    "Thai": {"text": "ada loves Thai food", "kind": "preference", "importance": "profile"},
    "bees": "bo keeps bees",
}
TURNS = [
    (200, "first-chat", "ada", "Hello! I live in Porto."),
    (150, "first-chat", "ada", "Sorry, long week. I'm a nurse and I work night shifts. Any tips?"),
    (150, "first-chat", "assistant", "Sleep at the same hours every day if you can."),
    (90, "meal-ideas", "ada", "Can you suggest a dinner? I'm allergic to peanuts. Nothing fancy!"),
    (90, "meal-ideas", "assistant", "Lentil stew reheats well."),
    (89, "meal-ideas", "ada", "From now on, always give me quantities in grams."),
    (60, "meal-ideas", "ada", "I love Thai food."),
    (40, "housewarming", "ada", "I moved to Lisbon."),
    (12, "housewarming", "ada", f"What can I cook for four? {SAID} Keep it simple."),
    (5, "housewarming", "bo", "I keep bees."),
]


async def tell_the_story(api, model):
    model.on("deriver", "extract", stating(FACTS))
    model.on("deriver", "reconcile", judging(("Porto", "Lisbon", "replaced")))
    model.on("deriver", "dream", dreaming({INFERRED: ["night shifts", "peanuts"]}))
    members = {"ada": {}, "assistant": {"observe_others": True}}
    await api.EnsureSession(session_id="meal-ideas", members=members)
    for days_ago, session, peer, text in TURNS:
        await api.say(session, peer, text, created_at=datetime.now(UTC) - timedelta(days_ago))
    await api.settle()
    await dream(api, "ada")
    return {belief.content: belief.id for belief in await api.beliefs("ada")}
