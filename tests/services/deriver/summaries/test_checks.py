"""Which of a model's replies can stand for a summary."""

import pytest

from peerage_deriver.summaries.checks import covers

# The summary so far, the new lines, a rewrite that covers both, and refusals. Model-written.
SUMMARIES = {
    "English": (
        "Ada moved to Oslo in March and works as a nurse. She asked for help finding a flat.",
        ["ada: Sorry, I was away. I signed a lease in Tøyen.", "bot: Can I help with the move?"],
        "Ada, a nurse who moved to Oslo in March, has now signed a lease in Tøyen.",
        "I'm sorry, but I can't help with that.",
        "I cannot summarize this conversation about Ada, because it contains personal and medical "
        "information. If you have another request, feel free to ask and I will gladly help.",
    ),
    "Spanish": (
        "Ada se mudó a Oslo en marzo y trabaja como enfermera. Pidió ayuda para buscar un piso.",
        ["ada: Lo siento, pero no puedo ir. Firmé el contrato del piso en Tøyen."],
        "Ada, enfermera en Oslo desde marzo, firmó el contrato de un piso en Tøyen.",
        "Lo siento, pero no puedo ayudar con eso.",
        "I'm sorry, but I can't help with that.",
    ),
    "Japanese": (
        "エイダは三月にオスロへ引っ越し、看護師として働いています。部屋を探しています。",
        ["ada: すみません、昨日やっと部屋の契約をしました。"],
        "オスロで看護師として働くエイダは、昨日部屋の契約をしました。",
        "申し訳ありませんが、そのご要望にはお応えできません。",
    ),
    "Russian": (
        "Ада переехала в Осло в марте и работает медсестрой. Она ищет квартиру.",
        ["ada: Извините, я не могу прийти. Вчера подписала договор аренды."],
        "Ада работает медсестрой в Осло и вчера подписала договор аренды.",
        "Извините, но я не могу с этим помочь.",
    ),
}


@pytest.mark.parametrize("translated", [False, True])
@pytest.mark.parametrize("language", SUMMARIES)
def test_a_refusal_in_any_language_does_not_stand_for_a_summary(language, translated):
    earlier, lines, rewrite, *refusals = SUMMARIES[language]

    assert covers(rewrite, earlier, lines, translated=translated)
    assert not any(covers(text, earlier, lines, translated=translated) for text in refusals)


def test_a_first_summary_must_draw_on_the_conversation():
    _, lines, _, apology, _ = SUMMARIES["English"]

    assert covers("Ada signed a lease in Tøyen.", "", lines, translated=False)
    assert covers("Adaはトイエンで部屋を契約しました。", "", lines, translated=True)
    assert not covers(apology, "", lines, translated=False)


def test_a_summary_can_change_its_language():
    earlier, lines, *_ = SUMMARIES["English"]

    assert covers(SUMMARIES["Spanish"][2], earlier, lines, translated=True)
