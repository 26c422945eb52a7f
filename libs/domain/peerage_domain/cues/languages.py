"""Cues in other languages. They read one sentence in lower case.

Spanish, Portuguese, Italian, Polish and Turkish drop the pronoun, so verb forms mark the speaker.
Chinese, Japanese and Korean often mark no person at all, so what is said about oneself stands in.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    # Matches once for each sign that a sentence is in this language.
    signs: re.Pattern[str]
    speaker: re.Pattern[str]
    # Questions, requests and pleasantries, from the start of a clause.
    no_news: re.Pattern[str]
    directive: re.Pattern[str]
    preference: re.Pattern[str]
    strong: re.Pattern[str]
    identity: re.Pattern[str]
    world: re.Pattern[str]


def _language(edge: str = r"\b", **cues: str) -> Language:
    """Each cue lists alternatives, with _ for a space. Any of the last three marks the speaker."""
    cues["preference"] += f" {cues['strong']}"
    cues["speaker"] += f" {cues['preference']} {cues['identity']}"
    cues["signs"] += f" {cues['speaker']} {cues['no_news']}" if edge else ""
    joined = {name: "|".join(cue.split()).replace("_", " ") for name, cue in cues.items()}
    return Language(**{name: re.compile(f"{edge}(?:{cue}){edge}") for name, cue in joined.items()})


_SPANISH = _language(
    signs="el la los las de en que y un una es por con para sin siempre nunca",
    speaker=r"""yo mis? nuestr[oa]s? estoy voy fui tuve hice estuve uso juego hago suelo llevo
        tenemos vivimos somos he_\w+[ai]do \w{3,}(?<!caf)(?<!\bbeb)é""",
    no_news="""¿\\w+ qué cómo cuál cuándo dónde puedes podrías por_favor dime dame escribe
        explica ayúdame haz ejecuta gracias muchas_gracias hola lo_siento perdón espero claro
        me_alegro necesito_ayuda""",
    directive="""de_ahora_en_adelante a_partir_de_ahora llámame
        ^(?:responde|contesta|usa|escribe)\\w*_siempre
        ^siempre_(?:responde|contesta|usa|escribe|incluye)\\w* ^nunca_(?:me_)?\\w+[ae]s""",
    preference="me_gustan? me_encantan? prefiero favorit[oa]",
    strong="odio detesto no_soporto alérgic[oa] no_como",
    identity="soy vivo trabajo_(?:en|como|de) me_llamo tengo hablo estudio nací",
    world="^(?:el|la|los|las)_.{2,40}_(?:es|está|son|están)",
)
_PORTUGUESE = _language(
    signs="o os de do da em no na que e um uma é não com para sem sempre nunca",
    speaker=r"eu meus? minhas? noss[oa]s? estou vou fui tive fiz uso faço temos moramos \w{3,}ei",
    no_news="""o_que como qual quando onde você pode poderia por_favor me_(?:diga|ajude|dê)
        escreva explique faça obrigad[oa] muito_obrigad[oa] olá oi desculpe espero claro bom_dia
        preciso_de_ajuda""",
    directive="""de_agora_em_diante a_partir_de_agora me_chame ^(?:responda|use|escreva)_sempre
        ^(?:sempre|nunca)_(?:responda|use|escreva|inclua|faça|me)""",
    preference="gosto adoro prefiro favorit[oa]",
    strong="odeio detesto não_suporto alérgic[oa] não_como",
    identity="sou moro trabalho_(?:em|como|n[oa]|numa?) me_chamo tenho falo estudo nasci",
    world="^(?:o|a|os|as)_.{2,40}_(?:é|está|são|estão|fica)",
)
_FRENCH = _language(
    signs="le la les de des du un une et est à en dans pas pour avec sans toujours jamais",
    speaker=r"je j'\w+ mon ma mes nous notre nos",
    no_news="""est-ce qu'est-ce comment pourquoi quel(?:le)?s? où peux-tu pouvez-vous
        pourrais-tu merci s'il bonjour salut désolée? je_suis_désolée? j'espère je_vous je_peux
        je_comprends écris explique donne aide fais bien_sûr j'ai_une_question""",
    directive="""désormais dorénavant à_partir_de_maintenant appelle-moi
        ^(?!je|il|elle|on)\\w+_toujours ^n(?:e_|')\\w+_jamais""",
    preference="j'aime j'adore je_préfère je_n'aime préférée?",
    strong="je_déteste je_ne_supporte allergique je_ne_mange",
    identity="je_suis j'habite je_vis je_travaille je_m'appelle je_parle",
    world="^(?:le|la|les)_.{2,40}_(?:est|sont)",
)
_GERMAN = _language(
    signs="der die das und ist nicht ein eine einen mit auf zu im für ohne immer nie",
    speaker=r"ich mein\w{0,2} wir unser\w{0,2}",
    no_news="""was wie warum wann wo welche[rs]? kannst können könntest bitte danke vielen_dank
        hallo entschuldigung ich_hoffe ich_verstehe ich_helfe gerne? schreibe? erkläre? zeige?
        gib hilf mach""",
    directive="""^(?:bitte_)?(?:ab_jetzt|ab_sofort|von_nun_an)(?!.*\\bich) nenn_mich
        ^(?:bitte_)?(?:antworte|schreibe?|verwende|benutze|nutze|sprich)_(?:\\w+_){0,2}(?:immer|nie|niemals)""",
    preference="ich_mag ich_liebe bevorzuge ich_\\w+_(?:gern|gerne|lieber) lieblings\\w+",
    strong="hasse allergisch ich_esse_kein\\w*",
    identity="ich_(?:bin|wohne|lebe|arbeite|heiße|spreche|studiere)",
    world="^(?:der|die|das)_.{2,40}_(?:ist|sind|liegt|steht)",
)
_ITALIAN = _language(
    signs="il lo la gli le di che e è un una non con per senza sempre mai",
    speaker="io mi[oa] miei mie nostr[oaie] ho sto vado faccio uso abbiamo siamo",
    no_news="""che_cosa cosa come perché quale quando dove puoi potresti per_favore grazie ciao
        scusa mi_dispiace spero certo scrivi spiega dimmi dammi aiutami""",
    directive="""d'ora_in_(?:poi|avanti) chiamami ^(?:rispondi|usa|scrivi)\\w*_sempre
        ^non_\\w+re_mai""",
    preference="mi_piace mi_piacciono preferisco adoro preferit[oa]",
    strong="odio detesto non_sopporto allergic[oa] non_mangio",
    identity="^sono abito vivo lavoro_(?:come|in|a|per) mi_chiamo parlo",
    world="^(?:il|la|lo|le)_.{2,40}_(?:è|sono)",
)
_DUTCH = _language(
    signs="de het een en niet van met op voor zonder altijd nooit",
    speaker="ik mijn wij onze",
    no_news="wat hoe waarom wanneer waar kun kan bedankt dank hallo ik_hoop schrijf geef",
    directive="voortaan vanaf_nu noem_me ^(?:antwoord|gebruik|schrijf)_(?:altijd|nooit)",
    preference="ik_hou ik_houd liever favoriete",
    strong="ik_haat allergisch",
    identity="ik_(?:ben|woon|werk|heet|spreek)",
    world="^(?:de|het)_.{2,40}_(?:is|zijn|ligt)",
)
_POLISH = _language(
    signs="w z na się nie jest że po zawsze nigdy",
    speaker=r"mój moj[aei] nasz[ae]? mam \w+ł[ae]m \w+uję",
    no_news="""czy jak co dlaczego gdzie kiedy proszę dziękuję dzięki cześć przepraszam napisz
        mam_pytanie""",
    directive="od_teraz mów_(?:do_mnie|mi) ^(?:zawsze|nigdy_nie)_\\w+j",
    preference="lubię wolę uwielbiam kocham",
    strong="nienawidzę nie_znoszę uczulon[ya] nie_jem",
    identity="jestem mieszkam pracuję nazywam_się mówię",
    world=r"^\w+_(?:jest|są)_(?:w|na)",
)
_TURKISH = _language(
    signs=r"bir ve bu için ile çok her_zaman asla \w*[ığş]\w*",
    speaker=r"ben benim biz bizim \w+yorum \w{2,}[dt][ıü]m \w{3,}[dt]im",
    no_news=r"nasıl neden ne lütfen teşekkür\w* merhaba özür .*_m[ıiuü](?:s[ıiuü]n\w*)?",
    directive=r"bundan_sonra ^(?:her_zaman|asla)(?!.*m\W*$)",
    preference="severim seviyorum tercih_ed(?:erim|iyorum)",
    strong="nefret_ed(?:erim|iyorum) alerjim",
    identity="yaşıyorum çalışıyorum adım",
    world=r"^\w+_\w+[dt][ae]dır",
)
_INDONESIAN = _language(
    signs="yang dan di ke dengan tidak untuk ini itu selalu jangan",
    speaker="saya aku kami",
    no_news="apa apakah bagaimana kenapa bisakah tolong terima_kasih halo maaf",
    directive="mulai_sekarang panggil_(?:saya|aku) ^selalu ^jangan_pernah",
    preference="(?:saya|aku)_(?:lebih_|tidak_)?suka",
    strong="benci alergi",
    identity="(?:saya|aku)_(?:tinggal|bekerja|adalah|seorang) nama_saya",
    world=r"^\w+_ada_di",
)
_VIETNAMESE = _language(
    signs="là và của không có ở luôn",
    speaker="tôi mình",
    no_news="bạn hãy làm_ơn cảm_ơn xin tại_sao",
    directive="từ_(?:giờ|nay) ^(?:hãy_)?luôn ^đừng_bao_giờ",
    preference="(?:tôi|mình)_(?:rất_|không_)?thích",
    strong="ghét dị_ứng",
    identity="(?:tôi|mình)_(?:là|sống|làm|tên)",
    world=r"^\w+_\w+_nằm",
)
_RUSSIAN = _language(
    signs="[а-яёії]+",
    speaker="я мо[йяиёе] мо(?:его|ей|ю) мы наш[аие]? у_меня у_нас мій ми",
    no_news="""как что почему где когда како[йе] можешь можете пожалуйста спасибо привет
        извини\\w* напиши объясни покажи помоги расскажи надеюсь я_надеюсь я_понимаю конечно
        дякую""",
    directive="отныне впредь (?:зови|называй)_меня ^(?:всегда|никогда_не)_\\w+(?:й|и|йте|ите)",
    preference="люблю мне_(?:не_)?нрав[ия]тся предпочитаю обожаю",
    strong="ненавижу терпеть_не_могу аллергия не_ем",
    identity="живу работаю учусь меня_зовут говорю",
    world=r"^\w+_(?:лежит|находится|живёт|работает)",
)
_ARABIC = _language(
    signs="[\u0621-\u064a]+",
    speaker="أنا انا نحن لدي عندي زوجتي زوجي ابني ابنتي",
    no_news="هل ما ماذا كيف لماذا أين متى شكرا مرحبا آسف اكتب اشرح من_فضلك",
    directive="من_الآن نادني ^(?:أجب|استخدم)_دائما",
    preference="أحب أفضّل",
    strong="أكره حساسية",
    identity="اسمي أعيش أسكن أعمل أدرس",
    world=r"^ال\w+_في",
)
_HINDI = _language(
    edge="",
    signs="[\u0900-\u097f]+",
    speaker="मैं मेरा मेरी मेरे हमारा हमारी हूँ हूं",
    no_news="क्या कैसे क्यों कृपया धन्यवाद नमस्ते माफ़",
    directive="अब_से ^हमेशा",
    preference="मुझे.{0,40}पसंद",
    strong="नफ़?रत एलर्जी",
    identity="मेरा_नाम रहत[ाी]_हू",
    world="में_है",
)
_JAPANESE = _language(
    edge="",
    signs="[\u3040-\u30ff][\u3400-\u9fff]* [\u3400-\u9fff](?=[\u3400-\u9fff]*[\u3040-\u30ff])",
    speaker="""私 僕 俺 わたし うちの 飼って 勉強して 引っ越し 行きました 買いました 始めました
        行った 買った""",
    no_news=r"""ありがと こんにちは すみません ごめん よろしく 了解 はい 申し訳 承知
        .*(?:ください|下さい|ますか|ですか|でしょうか|教えて|お願い\w{0,4}|して)\W*$""",
    directive=r"""(?:今後|これから|常に|いつも|必ず|絶対に).*(?:ください|下さい|て|ないで|こと)\W*$
        と呼んで""",
    preference="好き 好み 苦手",
    strong="嫌い アレルギー",
    identity="住んで 働いて 出身 と申します 歳です (?:私|僕)は.{1,15}です",
    world="は.{1,20}に(?:あります|います|ある)",
)
_CHINESE = _language(
    edge="",
    signs="[\u3400-\u9fff]",
    speaker="我 咱们 本人",
    no_news=r"""请 請 帮 幫 给我 告诉我 谢谢 謝謝 你 您 好的 抱歉 对不起 希望 如果 假如
        我(?:想问|想知道|明白|可以|建议|来|很抱歉)
        .*(?:[吗嗎呢]\W*$|什么|什麼|怎么|怎麼|如何|哪|能不能|是不是)""",
    directive="""^(?:请|請)?(?:以后|以後|今后|从现在(?:开始|起)|從現在)(?!.{0,2}我) ^(?:请|請)?叫我
        ^(?:请|請)?(?:总是|始终|永远|一律|务必)""",
    preference="喜欢 喜歡 偏好 最爱",
    strong="讨厌 討厭 过敏 過敏 不吃",
    identity="我是 我叫 住在 我在.{1,15}(?:工作|上班)",
    world="^[^这那它].{0,8}在.{1,10}[里裡上]",
)
_KOREAN = _language(
    edge="",
    signs="[\uac00-\ud7af]",
    speaker=r"\b(?:저는|나는|제가|내가|저의|제|내|우리|저희|난|전)\b 키우고 키워요 갔어요 샀어요",
    no_news=r"감사 고마 안녕 죄송 미안 .*(?:주세요|줘|까요|나요|습니까)\W*$",
    directive=r"(?:앞으로|항상|절대).*(?:세요|줘|마)\W*$ 불러_?(?:줘|주세요)",
    preference="좋아해 좋아합 선호",
    strong="싫어 알레르기",
    identity="살아요 살고 삽니다 일해요 일하고 저는.{1,15}(?:입니다|이에요|예요)",
    world="[은는].{1,20}에_있",
)
_THAI = _language(
    edge="",
    signs="[\u0e00-\u0e7f]",
    speaker="ฉัน ผม",
    no_news="ช่วย กรุณา ขอบคุณ สวัสดี ขอโทษ .*(?:ไหม|อะไร|อย่างไร|ทำไม)",
    directive="ต่อจากนี้ ตั้งแต่นี้",
    preference="ชอบ",
    strong="เกลียด แพ้อาหาร",
    identity="(?:ฉัน|ผม)(?:ชื่อ|เป็น|ทำงาน|อาศัย)",
    world="อยู่ใน",
)

IN_LATIN_SCRIPT = (
    _SPANISH,
    _PORTUGUESE,
    _FRENCH,
    _GERMAN,
    _ITALIAN,
    _DUTCH,
    _POLISH,
    _TURKISH,
    _INDONESIAN,
    _VIETNAMESE,
)
# Japanese comes before Chinese, with which it shares characters.
IN_OTHER_SCRIPTS = (_JAPANESE, _CHINESE, _KOREAN, _RUSSIAN, _ARABIC, _HINDI, _THAI)
