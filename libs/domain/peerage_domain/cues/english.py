"""Cues in English. They read one sentence in lower case, with plain apostrophes."""

import re


def _cue(pattern: str) -> re.Pattern[str]:
    """A line break is layout; a space is a space."""
    return re.compile(re.sub(r"\n\s*", "", pattern))


_I_AM = r"(?:i'?m|i am|we're|we are)"
_I_HAVE = r"(?:i|we)(?:'?ve| have)"
_ADVERBS = r"(?:(?:just|also|really|still|so|very|actually|definitely|totally|truly|kinda) ){0,3}"
_AUXILIARY = r"(?:can|could|would|will|should|shall|do|does|did|is|are|was|were|have|has|am)"
_WH = r"(?:what|which|who|whom|where|when|why|how)"
_COMMANDS = r"""(?:add|analy[sz]e|answer|apply|ask|assume|avoid|book|build|calculate|call|cancel
    |change|check|commit|compare|consider|continue|convert|create|debug|define|delete|deploy
    |describe|draft|edit|ensure|explain|find|fix|format|generate|get|give|go|help|implement|include
    |install|keep|list|look|make|merge|move|open|plan|print|proofread|provide|push|put|read
    |recommend|refactor|remind|remove|rename|reply|rerun|respond|restart|retry|revert|review|rewrite
    |run|save|schedule|search|send|set|share|show|start|stop|suggest|summari[sz]e|take|teach|tell
    |test|translate|try|turn|update|use|wait|walk|write)"""

# Words that open a clause and add nothing to it.
LEAD_IN = _cue(
    r"""(?:(?:ok|okay|oh|ah|well|so|and|but|however
    |also|plus|yeah|yes|yep|yup|nope|hi|hey|hello|hmm+|um+
    |lol|haha|wow|btw|fyi|by the way|anyway|actually|honestly|just so you know|for the record
    |for context|heads up|great(?=[,!])|cool(?=[,!])|perfect(?=[,!])|now(?=,)|then
    |if (?:it|that) (?:matters|helps)|(?:i'?m )?sorry to say(?: that)?|in case it matters
    |(?:please )?(?:remember|note|keep in mind)(?: that|(?=[:,]| i| my| we)))
    (?![\w'-])[\s,:!-]*){0,6}"""
)

# Where a clause may begin. The second half finds one in chat that has no punctuation.
CLAUSE_BREAK = _cue(
    rf"""[,;:](?:\s+|$)|\s[-–]+\s|\s?—\s?
    |\s(?=(?:and|but|so|since|because|as|given that|now that|btw) (?:i|i'?m|i've|we|my|our)\b)
    |(?<!\bso)(?<!\band)(?<!\bbut)(?<!how)(?<!what)(?<!why)(?<!where)(?<!when)(?<!which)\s
        (?=(?:so |and |but )?(?:(?:can|could|would|will|do) (?:you|u)\b
        |{_WH}(?: \w+)? (?:should|can|could|do|would) (?:i|we|you|u)\b|what'?s (?:a|the best)\b
        |any (?:\w+ )?(?:tips|ideas|advice|suggestions|recommendations|recs)\b
        |(?:pls|plz|please) {_COMMANDS}\b))"""
)
REASON = _cue(
    r"(?:since|because|as|given that|now that|considering(?: that)?) (?=i\b|im\b|we\b|my |our )"
)

QUESTION = _cue(
    rf"""{_WH}(?:'?s\b| {_AUXILIARY}(?:n'?t)?\b| (?:about|if|to|many|much|long|often|come|time)\b
        | \w+ {_AUXILIARY}\b(?<!\bi am)(?<!\bi was)(?<!\bi have)(?<!\bi do)(?<!\bwe were))
    |{_AUXILIARY}(?:n'?t|'t)? (?:you|u|i|we|it|there|they|he|she|anyone)\b
    |(?:is|are|does|can|could|should|would|will) (?:my|our|the|this|that|these|those)\b
    |any(?:one|body)?\b"""
)
REQUEST = _cue(
    rf"""(?:please|pls|plz|kindly|let'?s|let (?:me|us))\b|{_COMMANDS} (?!is\b|was\b|are\b|has\b)
    |(?:do not|don'?t) (?!like|eat|drink|have|own)
    |(?:i|we)(?:'d| would)? {_ADVERBS}(?:want|need|like|love|appreciate)
        (?: you to| your| it if| to (?:know|ask|hear|see (?:if|how|what))
        | (?:some |a little |more |any )?(?:help|advice|tips|ideas|suggestions|recommendations))\b
    |(?:{_I_AM}|i was) {_ADVERBS}(?:wondering|curious|hoping you|not sure|unsure|confused|asking
        |looking for (?:\w+ ){{0,3}}(?:advice|tips|ideas|suggestions|recommendations|help)\b)
    |i wonder\b|i(?: have|'ve got) (?:a|another|one more) (?:\w+ )?question"""
)
SUPPOSING = _cue(
    r"""(?:if|unless|suppose|supposing|imagine|pretend|assuming|hypothetically|say|let'?s say|act as
    |what if|for example|for instance|e\.g)\b"""
)
FILLER = _cue(
    rf"""(?:thanks?|thx|ty|cheers|sorry|congrat\w+|welcome|bye|goodbye|sure|certainly|absolutely
        |of course|no (?:problem|worries)|good (?:morning|afternoon|evening|night|luck|point|idea
        |to)|(?:great|nice|glad|happy|lovely) (?:to|you|that|question)|glad|hope|hopefully|got it
        |noted|sounds|looks like|seems|feel free|here(?:'s| is| are)|see (?:you|ya)|talk (?:to you
        |soon)|can'?t wait|never ?mind|my (?:bad|pleasure|apologies|mistake|goodness|god|question
        |point)|my (?:\w+ )?(?:advice|recommendation|suggestion|training data|knowledge|response
        |answer)s?|as (?:i|we) (?:said|mentioned|discussed|noted)|we all|in this \w+
        |as an? (?:ai|(?:large )?language model|assistant)|you'?re|you(?:'ve|'ll|'d)?|your
        |always (?:here|happy|glad|good|great|nice|a pleasure))\b
    |{_I_AM} {_ADVERBS}(?:sorry|glad|here|afraid (?:i|that)|sure|back(?! in| from| at)|done|ready
        |fine|good|ok|okay|(?:doing )?(?:well|great)|unable|not able to (?:help|provide|access
        |browse)|(?:happy|excited|thrilled|delighted|pleased) (?:to (?:help|hear|assist|see)|for you
        |you|that you)|familiar with|\w+ (?:that )?you
        |proud of you|(?:an? |just an? )(?:(?:large )?language model|assistant)
        |assuming)\b(?! at\b)
    |(?:i|we)(?:'d| would| can| do)? {_ADVERBS}(?:see(?! (?:a|my)\b)|hope|understand(?=\W*$|,
        | (?:you|your|that|the|how|what|why|it|this|now)\b)|apologi[sz]e|agree|appreciate|guess|bet
        |mean|suggest|recommend|advise|assume|encourage you|be (?:happy|glad|delighted)|get (?:it
        |that|you)|hear you|know(?=\W*$| (?:what|how) you| you| right)|help(?! (?:my|at|out|run)\b)
        |assist|provide|offer you|imagine|wish i
        |(?:wish|tell|give|show) you)\b
    |(?:i|we) {_ADVERBS}(?:can'?t|cannot|couldn'?t|don'?t|do not) (?:wait|believe|agree|help|assist
        |provide|access|browse|know(?! how)|understand|see|think so|have (?:access|personal
        |real-time|the ability|(?:\w+ )?information))\b
    |{_I_HAVE} never heard\b
    |i {_ADVERBS}(?:like|love) (?:it|that|this|these|those|them|how|your|the (?:idea|sound
        |suggestion))\b(?! when)
    |i (?:think|feel like|believe) (?:that'?s|this is|it'?s|you|there|that (?:is|would|could
    |makes))"""
)
# What someone is doing this minute, such as an agent's commentary on its own steps.
PROGRESS = _cue(
    rf"""\b(?:is|are|'s)(?: now| still)? (?:at )?(?:about )?\d+(?:\.\d+)? ?%(?! (?:off|of|water))
    |\d ?% (?:done|complete)|\b\d+ (?:of|out of) \d+ (?:done|tests|files|steps)
    |^(?:the |all |\d+ )?(?:\w+ )?(?:build|tests?|upload|download|job|deploy(?:ment)?|ci|pipeline
        |script|command|linter|install|sync|output|error|result|process|request|checks?)s?
        (?: (?:is|are|was|were|has|have))?(?: (?:now|still|just|almost|all))?
        \x20(?:running|pass\w*|fail\w*|done|finished|complete\w*|green|red|pending|succeeded|started
        |loading|stuck|queued|in progress|shows?|says)\b
    |^(?:now |first,? |next,? )?{_I_AM} (?:now |just )?(?:going to |about to )?
        (?:check|run|look|read|search|open|fetch|updat|inspect|examin)\w*
        \x20(?:at |into |for )?(?:the|it|this|that|your|those)\b
    |^(?:i|{_I_HAVE}) {_ADVERBS}(?:updated|added|fixed|removed|renamed|edited|ran|run|checked
        |included|provided|revised|modified|refactored|pushed|committed|attached|pasted|listed
        |outlined|saved|noted)\x20(?:the|it|this|that|your|them|these|those|some|all|`)
    |^(?:the |your )?\w+ ha(?:s|ve) been (?:updated|created|saved|added|fixed|removed|applied)\b
    |\b(?:brb|one (?:sec|moment)|be right back)\b|\b(?:below|above|as follows|the following)\W*$"""
)
# An assistant's account of its own limits.
DISCLAIMER = _cue(
    r"""\b(?:as|i'?m|i am)(?: \w+)? an? (?:[\w-]+ ){0,2}(?:ai|language model)
        (?=\W*$|,| (?:assistant|language|model|and|i|so)\b)
    |\bi(?: am|'m)? (?:cannot|can'?t|won'?t be able to|not (?:able to|capable of))(?: \w+ly)?
        \x20(?:say|provide|predict|verify|confirm|guarantee|browse|having opinions)\b
    |\bi (?:mentioned|said|noted) (?:earlier|before|above)\b|\bknowledge cut-?off\b"""
)
# A promise or an intention, kept only if it says when.
INTENTION = _cue(
    r"(?:(?:i think|maybe|first|next|now),? )?(?:i|we)(?:'ll| will| can| could| should)\b(?!'t)"
)
ABILITY = _cue(
    r"(?:i|we) can (?:only|speak|play|read|swim|drive|cook|code|no longer|barely|never)\b"
)
WHEN = _cue(
    r"""\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:mon|tues|wednes|thurs|fri|satur
    |sun)day
    |(?:last|next|this) (?:night|morning|evening|week|weekend|month|year|spring|summer|autumn|fall
    |winter)
    |(?:in|on|until|by) (?:\d{4}|(?:the )?\d\d?(?:st|nd|rd|th)|jan|feb|march|april|may|june|july|aug
    |sep|oct|nov|dec)\w*|in (?:a|\d+|two|three) (?:day|week|month)s?)\b"""
)

SELF = _cue(r"(?<![\w./-])(?:i(?![./-]\w)|im|ive|my|we|our|mine|myself)(?![\w/-])")
SINGULAR = _cue(r"\b(?:i|im|ive|my|mine|myself)\b")
# The "we" of an explanation, which is nobody in particular.
EXPLAINING = _cue(
    r"\bwe(?:'ll| will| can| could| should| might| get| see| all| need to)\b|\byour?\b"
)
ME = _cue(
    r"\b(?:gave|gives|told|taught|makes?|made|helps?|helped|offered|hired|got|sent) (?:me|us) \w"
)
# Chat drops the subject: "just got back from Rome".
NO_SUBJECT = _cue(
    r"""(?:(?:just|finally|recently|currently|still|been|never|always) ){0,2}
    (?:(?:went|bought|adopted|visited|joined|quit|graduated|married|met|lost|won|born|grew up
        |moved to|got (?:back|a|an|married|engaged|promoted)|signed up|started \w+ing|took up
        |working (?:on|at|as)|living in|moving to|learning(?! (?:is|to|from|about|new))|studying
        |training for|allergic to|based in|not a fan of|(?:big|huge) fan of|can'?t stand
        |(?:do not|don'?t) (?:like|eat meat))\b(?!.{0,60}\b(?:is|are|can|helps)\b)
    |(?:hate|prefer|love) (?!it|that|this|the|your|you|how|to|is|and)\w)
    |(?:vegan|vegetarian|\w+ (?:dev|developer|engineer|teacher|nurse|student)) here\b"""
)
ROLE = _cue(
    r"""(?:as|being) (?:an?|someone|somebody) (?!result|rule|matter|side|follow|start|next|first
    |ai\b)\w"""
)
# What a question takes for granted about its asker.
PRESUPPOSED = _cue(
    r"""\b(?:my|our) (?:[\w-]+ ){0,2}[\w-]+,? (?:who|whose) \w+ [^?,]{3,120}
    |(?:(?<=you know that )|(?<=you remember that ))(?:i|my|we) [^?,]{3,120}
    |\b(?:my|our) (?:\d+|\w+)[- ](?:year|month)[- ]old(?: (?!to\b|for\b|with\b|in\b|on\b)\w+)?"""
)

_STANDING = r"""(?:from now on|from here on|going forward|in (?:the )?future|henceforth|by default
    |at all times|in (?:all|every) (?:of )?(?:your )?(?:answers?|repl(?:y|ies)|responses?
    |messages?))"""
DIRECTIVE = _cue(
    rf"""^(?:please,? |pls |(?:can|could|would) you (?:please )?|(?:i(?:'d)? (?:want|need
        |like) )?you\x20(?:to|should|must) |(?:make sure|be sure|remember) (?:to|you) )?
        (?:(?:always|never)(?!,)|(?:do not|don'?t) ever)\x20
        (?!mind|say never|been|had|heard|seen|thought|knew|again\W*$|too\b|an?\b|the\b|so\b|in my
        |have i|\w+[^e\W]ed\b|(?:here|there|happy|glad|good|great|nice|fun|ready|up|on|with|for
        |\w{{3,}}ing|\w+ful)\b)
    |^(?:please |just |you can )?(?:call me (?!back|at|on|when|if|later|tomorrow|after|a\b)
        |address me|refer to me|(?:stop|quit) (?:using|saying|adding|apologi[sz]ing|calling|being
        |asking)|no more \w+|(?:only )?(?:answer|reply|respond|speak
        |talk)(?: to me)? (?:only )?in \w+\W*$|keep (?:your |all |the )?(?:answers|replies
        |responses)|be (?:more )?(?:concise|brief|direct)|(?:do not|don'?t) (?:call me|apologi[sz]e
        |use (?!it\b|that\b|this\b|the\b|them\b)))
    |^(?:please )?(?:use|prefer|avoid|do not|don'?t) .*\b(?:in|for) (?:this|our|my|all) (?:repo
    |project|code)
    |^{_STANDING},?
        \x20(?:please |you |only |no |do not |don'?t |always |never |be |i want |{_COMMANDS}\b)
    |^(?:please |only |no |do not |don'?t |be |(?:can|could) you |{_COMMANDS} ).*\b{_STANDING}
    |^(?:whenever|every time|any ?time|each time|when|if) (?:i (?:ask|say|mention|request|send
        |paste)|you)\b(?!.*\blet me know).{{3,200}}?(?:, (?:please )?{_COMMANDS}\b|\b(?:always
        |never)\b)
    |^(?:please )?{_COMMANDS} .*\b(?:whenever|every time|any ?time|each time) (?:i|you)\b"""
)
# An imperative about the listener's own life is advice, not an instruction on how to work.
ADVICE = _cue(
    r"""\b(?:yourself|remember that|give up|stop (?:believing|dreaming)|hesitate|underestimate
    |consult|your (?!(?:\w+ )?(?:answer|repl|respons|reasoning|sources|work|code|change|output
    |message|commit)))"""
)
LESSON = _cue(
    r"""(?<!\bi )\b(?:don'?t|do not|never|shouldn'?t|let'?s not)\b(?! hesitate| know| want| think)
        .{0,120}\bagain\b
    |\b(?:lessons? learn(?:ed|t)|learn(?:ed|t) the hard way|note to self|(?:it
    |that) was a mistake to)\b
    |\b(?:failed|broke|crashed|corrupted|wiped|backfired|(?:did|does)(?: not|n'?t) work
        |caused an outage)\b.{0,120}(?:\b(?:next time|instead)\b|(?:[;,:-]|\bso) (?:don'?t|do not
        |never|avoid|always)\b(?! know))
    |^next time,? (?!i\b|you're|we\b)\w"""
)
FAILURE = _cue(
    r"\b(?:failed|broke|crashed|corrupted|wiped|backfired|did(?: not|n'?t) work|outage)\b"
)

_WHO = r"\b(?:i|we)(?:'d| would| do)? (?:(?:\w+ly|just|also|still|much|do|kind of) ){0,2}"
PREFERENCE = _cue(
    rf"""(?:{_WHO}|^)(?:(?:don'?t|do not) (?:really )?)?(?:(?<!'d )(?<!would )(?:like|love)(?! i\b)
        |enjoy|adore|prefer|rather|hate|dislike|detest|loathe|despise|avoid|refuse|can(?:'?t
        |not) (?:stand|bear))\b
    |\bfavou?rites?\b|\bfan of\b|\b(?:my|a strong) (?:preference|preferred|go-to)\b|\baversion\b
    |\b{_I_AM} (?:\w+ )?(?:into|keen on|fond of|passionate about|not interested in)\b
    |{_WHO}(?:always|never|only|usually|don'?t|do not|can'?t|cannot|won'?t)\x20
        (?:eat|drink|use|wear|buy|fly|watch|listen|read|indent|write|order|take|want|work)\b
    |\b(?:i|we) (?:always|never) (?!thought|knew|had|got|felt|was|\w+ed\b)\w
    |^(?:(?:the )?\w+ )?(?:\w+ly )?(?:prefers|likes|loves|enjoys|hates|dislikes)\b"""
)
STRONG = _cue(
    r"""\b(?:hates?|detests?|loathes?|despises?|can(?:'?t|not) (?:stand|bear|eat|drink)|aversion
    |strong(?:ly)? (?:prefer|dislike)\w*|(?:really|absolutely) (?:dislike|don'?t|do not)|strictly
    |(?:don'?t|do not|won'?t|only) (?:eat|drink))\b
    |(?:^|\b(?:i|we) (?:\w+ly )?)(?:never|always|avoids?|refuses?)\b
        (?! (?:feel|find|get|have|seem|try|look|say|know|love|enjoy|want to)\b)"""
)
# Getting these wrong can do harm, so they are always at hand.
VITAL = _cue(r"\b(?:allergic|allerg(?:y|ies)|intoleran(?:t|ce)|c(?:o)?eliac|anaphyla\w+)\b")
DEED = _cue(
    r"""(?:^|^(?!(?:i|im|we|my|our|the) )\w+ |\b(?:i|we)(?:'ve| have| had)? )(?:(?:just|\w+ly|also
    |even|first) ){0,2}(?:(?!used to)\w+[^\We]ed|went|got|took|saw|met|made|came|bought|ran|left|won
    |lost|began|gave|ate|found|wrote|sold|flew|drove|broke|spent|built|quit|did|had)\b(?!'| here
    | in\b)"""
)
IDENTITY = _cue(
    rf"""\b{_I_AM} (?:not |also |now |still |currently )?(?:an? (?!bit|little|lot)
        |the |from |based |\d+\b|(?:left|right)-handed|vegan|vegetarian|married|single|divorced
        |retired|pregnant|deaf|blind|colou?r-?blind|diabetic|dyslexic|autistic|gay|trans|muslim
        |jewish|christian|fluent|originally|\w+(?:ish|ian|ese|can)\b)
    |\bis my \w+\W*$|^{_I_AM} [\w-]+\W*$|^(?:as|being) (?:an?|someone)\b
    |^(?:my|our) (?:[\w'-]+ ){{1,2}}(?:is|are|runs|uses|lives|works)\b(?! \w+ing\b| so\b| really\b)
    |\b(?:i|we) (?:now |still |also |currently )?(?:live|work|teach|study|speak|own|coach|keep|play
        |use|drive|run|manage|go by|grew up|was born|have (?:an?|two|three|four|\d+) (?!lot|few|bit
        |feeling))\b(?! \w+ing\b)"""
)

WORLD = _cue(
    r"""(?:the (?:[\w'.-]+ ){1,5}?|(?:[\w'.-]+ ){1,3}?)
    (?:is|are|was|were|has|have|will|won'?t|isn'?t|doesn'?t|lives?|works?|uses?|runs?|owns?|leads?
    |manages?|starts?|ends?|opens?|closes?|meets?|expires?|costs?|needs|requires?|belongs?|prefers
    |likes|loves|hates|happens?|teaches|speaks|goes|ships|deploys|stores|listens|takes|got|went|left
    |won|put|took|bought|\w{2,}[^\We]ed)\x20(?=\S)"""
)
NO_TOPIC = _cue(
    r"""(?:it|its|this|that|these|those|there|here|he|she|they|you|your|such|what|how|which|who|when
    |while|nobody|some|every\w*|nothing|anything|something|each|both|all|one|many|most|life|love
    |things?|however|to|by|with|in|for|no|not|just|\w{3,}ing(?<!meeting)(?<!staging)(?<!billing)
    |the (?:answer|idea|point|key (?:is to|here|thing)|best|following|above|main|more|way|reason
    |trick))\b"""
)
OPINION = _cue(
    r"""\b(?:you|your)\b|\b(?:is|are|was|were|be)(?: (?:so|such|really|very|super|always|truly
    |pretty|an?|the))*\x20(?:great|good|nice|awesome|amazing|cool|wonderful|beautiful|lovely
    |fantastic|incredible|important|key|fun|best|everything|essential|crucial|excellent|perfect
    |interesting|helpful|cute|gorgeous|stunning|special|inspiring|powerful|tough|hard|fine|right
    |true|correct|wrong|popular|worth)\b"""
)

# The marks of an assistant's answer, whose "always" and "never" are advice.
ANSWERING = _cue(
    r"""\b(?:here(?:'s| is| are) (?:some|a few|an?|how|\d+|several)|i hope (?:this|these
    |that) helps?|as an ai|language model|let me know if|feel free to|i(?:'d be|'m) (?:happy
    |glad) (?:to help|i could)|great question|you're welcome|i apologi[sz]e for
    |would you like me to)\b|^(?:certainly|sure)[!,]"""
)
COMMON_WORDS = frozenset(
    """the is are was and of to with you that it for my i im have this on at be not what how can
    we our please always never don't i'm""".split()  # noqa: SIM905
)
# With only these, a sentence says nothing that could be recalled on its own.
EMPTY_WORDS = """im ive dont really think know like love want need get got go going gonna try thing
    things much lot one well good great sure right okay ok yes yeah still already definitely feel
    say said make made way bit agree see look forward excited happy thanks thank haha lol won didn
    haven"""
