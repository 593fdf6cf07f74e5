"""English cues. `assertion_cues` explains the patterns."""

from .assertion_cues import Cue, Grammar

_NOT = r"(not|\w*n't|cannot|never|(do|does|did|is|was|are|were|has|have|ca|wo)nt)"
_BE = r"(is|are|was|were|be|been|being|remains?|remained|seems?|appears?|proved|turned out to be)( \w+ly| later| also)?"
_AUXILIARY = r"(is|are|was|were|has|have|had|does|do|did|will|would|can|could|should|must)"
_END = r"(?= [.,;!)]|$)"
_FALSE = r"(false|untrue|wrong|incorrect|unfounded|baseless|groundless|fake|bogus|mistaken|nonsense|impossible)"
_REFUTED = r"(denied|refuted|disprove[dn]|debunked|discredited|ruled out|excluded|dismissed|rejected|retracted)"
_UNSURE = r"(unclear|uncertain|unknown|unconfirmed|unprove[dn]|unverified|doubtful|questionable|debatable|unlikely)"
_PROVEN = r"(confirmed|prove[dn]|established|verified|determined|clear|certain|sure|known)"

ENGLISH = Grammar(
    {
        Cue.LOOKALIKE: rf"""
            {_NOT} (only|just|merely|simply|solely|least|to mention|surprising(ly)?|unlike|without|help but|wait)
            {_NOT} ((long|far) (after|before|from|ago)|(\w+ )?(uncommon|unusual|untrue|false|a (myth|secret|surprise)))
            {_NOT} (\w+ )?(hesitate|fail(s|ed)? to|doubt\w*|in doubt|(know|reali[sz]e) that)
            {_NOT}(?= ([\w']+ ){{0,7}}until (\d|_|the (age|end|\d)|s?he|last|late|early))
            (cannot|can't|can not) (be )?(den(y|ied)|disputed?)
            (no one|nobody|few) ~(den|doubt|disput|question|surpris)\w+
            (no|little|without|beyond)( a| any| all)? (doubt|question|denying|wonder|secret|surprise|coincidence|fail)
            no (matter|stranger|(less|fewer|more|later|sooner) than|\.? ?\d+|,)|no(?= -)|not - for|or not
            (nothing|none|no one|nobody) (but|other than|less than|short of)|second to none|(like|as) never before
            (not true|false|untrue|not the case|den(y|ies|ied)) that (\w+ ){{1,5}}{_NOT}
            (in|of|on|last|since|until|by|from|early|late|next) may|may \d+|(even|as) if|if (not|any)(?! \w+ed)
            as (soon|much|far|many) as possible|ma(de|kes?) (it )?possible|(false|true) (positive|negative)s?
            (gram|triple|rh|hiv|receptor) -? ?negative|claim(s|ed) (the li|\d|respons|victory|the title)\w*
        """,
        Cue.ASKS: r"\?",
        Cue.DOUBTS_BEFORE: r"""
            , (reportedly|allegedly|supposedly|apparently|perhaps|maybe|possibly|probably|it seems)(?= \.|$)
        """,
        Cue.DOUBTS_AROUND: rf"""
            {_BE} (still |as yet |yet )?({_UNSURE}|disputed|debated|controversial|speculative|in (doubt|question))
            {_BE} (still )?(suspected|possible|probable|under (investigation|study|review|debate)|an open question)
            ({_NOT}|yet to|remains? to) (yet |\w+ly )?(been |be )?(yet |\w+ly )?({_PROVEN}(?! (as|for|to))|be seen)
            {_NOT} (\w+ ){{0,2}}(ruled? (\w+ )?out|excluded?|impossible)
            according to (\w+ )?(rumou?rs?|unconfirmed|unverified|legend|gossip|speculation)( \w+)?|or so
        """,
        Cue.DOUBTS: rf"""
            if|unless|(provided|providing|supposing) that|in (case|the event)|suppose|imagine|assuming
            would(?= (\S+ ){{1,12}}if )|(may|might)( not)?|could(?! {_NOT}| no)|would have|should (\w+ly )?have
            ^(had|should|were) (?=_)\w+|perhaps|maybe|possibly|probably|presumably|potentially|conceivably|apparently
            seemingly|(un)?likely|reportedly|allegedly|supposedly|purportedly|ostensibly|hypothetically|in theory
            whether|{_UNSURE} (that|to|if)|{_NOT} (\w+ )?(den(y|ied)|confirm|know|necessarily|say (if|whether))
            neither confirm\w* nor den\w+|(no one|nobody) knows|(seem|appear)(s|ed)? (to|that|like|not)|seems?
            possib(le|ility) that|chances? that|suggest(s|ed|ing|ive)?|suspect(s|ed)? (that|of|to)|suspects?(?= _)
            suspicions?|doubt(s|ed)?|wonder(s|ed)?|rumou?r(s|ed)?|speculat\w+|hints? that|hypothes\w+
            alleg(e|es|ing|ations?)|alleged (that|to)|accus(e[sd]|ing)|claim(s|ed|ing)?|believe[sd]?|thinks?|thought
            assume[sd]?|(said|reported|presumed|supposed|expected) to|it (is|was|has been) said
            (some|people|sources|they) say|word has it|unconfirmed|unverified
            (plan|hope|intend|aim|want|seek|propose|expect|wishe?|offer|threaten)(s|n?ed|d|n?ing)? to
            (is|are|was|were) considering|in talks|(tr(y|ies|ied|ying)|attempt(s|ed|ing)?|sought) to
            (to|please|must|should) (rule out|exclude)|r / o|(consistent|compatible) with|concern(ing)? for
        """,
        Cue.DOUBTS_PHRASE: r"""
            possible|possibility of|probable|potential|suspected|alleged|presumed|putative|purported|supposed
        """,
        Cue.DENIES_BEFORE: rf"""
            {_AUXILIARY} ?{_NOT}{_END}|(?<=: )(no|none|negative|absent|false){_END}|(negative|absent){_END}
        """,
        Cue.DENIES_AROUND: rf"""
            {_BE} (shown to be |found to be |proven |simply |just )?({_FALSE}|{_REFUTED}|absent|negative|lacking)
            {_BE} (just |only )?an? (\w+ )?(myth|hoax|lie|misconception|fabrication|falsehood)
            {_BE} (called off|cancell?ed|abandoned|blocked|scrapped|unrelated|unconnected)|fell (through|apart)
            {_NOT} (be |been )?(true|correct|the case|observed|found|seen|detected|shown|demonstrated|supported)
            {_NOT} (happen(ed)?|occur(red)?|exist(ed)?|t(ake|ook) place|materiali[sz]ed?|go (ahead|through))
            ha(s|ve) no (basis|merit|foundation)
        """,
        Cue.DENIES_WORD: rf"non( -)?|{_NOT} (yet )?(very|so|too|well)(?= - )",
        Cue.DENIES_PHRASE: r"""
            without(?! \w+ing| ever)|with no|absence of|lack(s|ed|ing)?( of)?|(free|devoid) (of|from)|zero(?! -)
            instead of|rather than|as opposed to|unlike|except( for)?|excluding|other than|(anything|all) but
        """,
        Cue.DENIES: rf"""
            (could |would )?{_NOT}|no|none|nobody|nothing|nowhere|neither|nor|without|hardly|scarcely|far from being
            den(y|ies|ied|ying|ial)|refut(e[sd]?|ing)|disprov(e[sdn]?|ing)|debunk\w*|rul(e[sd]?|ing) out|exclude[sd]
            (reject|dismiss|dispute|contradict)\w* (\w+ ){{0,2}}(claim|idea|notion|report|rumou?r|link|theor)\w*
            {_FALSE} (that|to)|(myth|hoax|lie|misconception) (that|:)|(false|wrong|incorrect|mistaken|erroneous)ly
            {_FALSE} (claim|report|rumou?r|belief|idea)s?|^false(?= :)|(fail(s|ed|ing|ure)?|unable|inability|yet) to
            (refus|declin|ceas)(e[sd]?|ing|al) to|turned down|incapable of|negative for|stopped short of
            (stop(s|ped)?|quits?|avoided)(?= \w+ing)
            (unrelated|unconnected|unaffiliated|unassociated|unaffected|ineffective|useless) (to|with|by|against|in|for)
            (abandon|scrapp?|dropp?|cancell?)(s|ed)? (its |the |a |their |his |her )?(plan|bid|deal|offer)s?( to)?
            called off
        """,
    },
    stop=r"""
        ;|(?<=\w{5} )\.|but|(?<!, )however|(al)?though|whereas|while|because|despite|in spite of|nevertheless|instead
        (,|and) (yet|so|then|still|only)|so that|therefore|thus|due to|even if|, (which|who|whose|whom|where)|when|until
        (after|before|since|as) (he|she|it|they|we|i|\w+ing)|apart from|aside from|besides|- -|[—–]
    """,
    verb=rf"""
        {_AUXILIARY}|\w+n't|cannot|may|might|he|she|they|we|i|you|it|\w\w+[^e ]ed
        \w+[^su' ]s(?= (an?|the|his|her|its|_))
        (cause|treat|work|live|own|lead|run|make|remain|include|contain|reduce|increase|prevent|affect|produce|help)s?
        (lower|raise|relieve|cure|trigger|induce|inhibit|protect|improve|damage|belong|lie|serve|play|teache?|need)s?
        (develop|require|become|get|take|give|say|show|use|employ|operate|sell|kill|carrie|spread|suffer|reside)s?|said
        became|went|took|gave|made|led|won|wrote|grew|left|met|built|bought|sold|ran|held|began|got|came|born|shot
        (?<=and )\w+[^su' ]s(?= (for|at|with|as|to) )
    """,
    joiner=r"and|or|nor|as well as",
    opener=r"that|whether|if|between|both|either|neither",
    relative=rf"(who|which|that)( {_AUXILIARY})?",
    aside=r"who|whose|which|according|however|in|at|as|for example|despite|(?<=_ , )(an?|the|then|now|\d+)",
    adjunct=r"in|at|from|during|after|before|since|by|into|near",
    filler=rf"an?|the|any|his|her|its|their|even|be|been|{_AUXILIARY}",
    belonging=r"_|' s|of|in|the|former|founder|president|chair\w*|chief|executive|director|spokes\w+|leader|capital",
    naming=r"such as|like|including|called|known as|\(",
)
