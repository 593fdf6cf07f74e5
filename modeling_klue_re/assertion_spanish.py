"""Spanish cues. `assertion_cues` explains the patterns."""

from .assertion_cues import Cue, Grammar

_BE = r"(es|son|era|eran|fue|fueron|sido|ser|está|están|estaba|sigue siendo|resulta|resultó|resultaron|queda|quedó)"
_HAS = r"(se )?(ha |han |había |habían )?(sido |podido |puede |pueden |podemos |pudo |está |fue |es )?(ser )?"
_END = r"(?= [.,;!)]|$)"
_FALSE = r"(fals|erróne|incorrect|infundad|inciert)[oa]s?"
_REFUTED = r"(descartad|desmentid|refutad|negad|rechazad|cancelad)[oa]s?"
_PROVEN = r"(confirm|demostr|prob|comprob|verific|aclar|determin|establec)([ai]d[oa]s?|ar|arse|ó)"
_ADJECTIVE = r"\w+(ble|al|ale|[ia]v[oa]|ic[oa]|os[oa]|[ai]d[oa]|nte|e[oa]|ari[oa]|dore)s?"
_VERB = r"""
    es|son|era|eran|fue|fueron|sea|sean|est\xe1|están|estuvo|hay|hubo|ha|han|he|hemos|había|tienen?|tenía|tuvo|hizo|dijo
    se|le|les|me|nos|\w\w+\xf3|\w+(aron|ieron|aban?|amos|emos|ar\xe1n?|er\xe1n?|ir\xe1n?)|va|van|da|dan|puso|produjo
    (caus|provoc|afect|trat|cur|trabaj|aument|ayud|present|mejor|alivi|gener|evit|us|tom|necesit|precis|toler|dañ)an?
    (indic|implic|modific|explic|signific|fabric|aplic|public|activ|deriv|cuid|olvid|elimin|control|realiz|llev|qued)an?
    (produc|reduc|viv|pued|deb|suel|previen|contien|incluy|disminuy|sufr|padec|sigu|pertenec|dirig|refier|requier)en?
    (proteg|permit|hac|dic|resid|exist|aparec|ocurr|acud|mantien|transmit|induc|pose|recib|sirv|depend|inhib)en?
"""
_NO_VERB = f"(?!({'|'.join(_VERB.split())}) )"

SPANISH = Grammar(
    {
        Cue.LOOKALIKE: rf"""
            no (sólo|solamente|únicamente|obstante|sorprende|extraña|en vano|sin|por nada|,)
            no (menos|más de|(muy )?lejos de|mucho después)
            no (\w+ )?(tard|dud|vacil)\w+ en|no (\w+ )?(dej|par|ces)(an?|ó|aron|ado|aba) de
            no (\w+ )?(más que|sino|otr[oa] que)
            no {_BE} (un |ningún |de )?(secreto|raro|extrañ\w+|casualidad|sorpresa|falso|mentira|mito|infrecuente)
            no(?= (\w+ ){{1,7}}hasta (\d|el año|los \d))|no sabían? que|o no|no (\w+ )?olvid\w+( que)?
            (no (cabe|hay|queda|existe|\w+ lugar a)|sin( lugar a)?|fuera de)( la menor| ninguna| toda)? dudas?( alguna)?
            no se puede negar|nadie ~(niega|duda|discute|cuestiona)|sin (embargo|cesar|parar|fin|ir más lejos)
            nada (más|menos)( y nada menos)?( que)?|ni más ni menos|(más|mejor|peor) que (nunca|nadie|nada)|como nunca
            (no es (cierto|verdad)|es falso|negó|niega) que (\w+ ){{1,5}}no|si bien|(como|incluso|aun|por) si
            (lo antes|lo más \w+|hace|hizo|hacen) posible|(gram|rh|triple|falsos?|efectos?|impacto) -? ?negativ[oa]s?
            (hace|hacen|hizo|hacía) falta|falta de (aire|aliento)|(?<=, )si(?= \w+( \w+)? \.)
        """,
        Cue.ASKS: r"\?",
        Cue.DOUBTS_BEFORE: r", (supuestamente|presuntamente|al parecer|quizás?|tal vez|según (dicen|parece))(?= \.|$)",
        Cue.DOUBTS_AROUND: rf"""
            {_BE} (aún |todavía |muy |poco )?(dudos[oa]|inciert[oa]|(im)?probable|posible|discutible|controvertid[oa])s?
            (no {_HAS}|sin |por |pendiente de ){_PROVEN}|no {_BE} (nada |del todo |aún |todavía )?(clar|segur)[oa]s?
            (no {_HAS}|sin (poder )?)(descart|exclu)\w+|no es imposible|{_BE} en (duda|estudio|discusión)
            a (valorar|descartar)|según (\w+ ){{0,2}}(rumores|leyenda|no confirmad[oa]s)
        """,
        Cue.DOUBTS: r"""
            si|a (menos|no ser) que|siempre (que|y cuando)|en (el )?caso de que|(suponiendo|supongamos) que
            pued[ea]n? ((ser )?que|no|haber|deberse|tratarse|estar|ser (la|una) causa)|pud(o|ieron) (haber|ser|deberse)
            (no )?(podrían?|podríamos|pudieran?)|(habr|ser|estar|tendr)ían?|hubieran?|hubiesen?
            \w\w+(ar|er|ir)\xedan|(caus|provoc|trabaj|aument|afect|compr|reduc|viv|produc|ayud)[aei]rían?
            quizás?|tal vez|acaso|a lo mejor|(posible|probable|presunta|supuesta|aparente|presumible|potencial)mente
            seguramente|hipotéticamente|al parecer|por lo visto|en (teoría|principio)
            (posible|probable|posibilidad de) que|(no )?(parecen?|parecía|impresiona)
            no (se |lo )?(sabe|sabemos|s\xe9|saben|niega|negó|necesariamente|confirma)|nadie sabe|ni confirm\w+ ni \w+
            desconoc(e|en|emos)|se ignora|sospech(a|an|as|amos|ó|aba|os[oa]s? de)|sugier(e|en)|sugirió|sugerir
            sugestiv[oa]s?|sugerentes?|compatibles? con|dud(a|an|as|o|amos)|¿|rumor\w*|indicios de|especul\w+|hipótesis
            (se (dice|comenta|piensa|supone|presume)|dicen|cuentan) que|cre(en?|o|emos|ía) que|acusad[oa]s? de
            acus(a|an|ó|aron)|aleg(a|an|ó)|(para|debe|hay que) descartar|(estudia|evalúa|investiga)n? si
            (plane|pretend|esper|intent|prev|quier|busc|estudi|negoci|propon|propus)\w+(?= \w+[aei]r(se)? )
            tiene previsto
        """,
        Cue.DOUBTS_PHRASE: r"""
            (posible|probable|presunt[oa]|supuest[oa]|dudos[oa]|aparente|hipotétic[oa])s?|sin clar[oa]s?
        """,
        Cue.DENIES_BEFORE: rf"""
            (no|tampoco|nunca)(?= [.;!)]|$)|(negativ[oa]|ausente|descartad[oa]|suspendid[oa])s?{_END}
            descartad[oa]s?(?= (por|mediante|con|tras|en) )
        """,
        Cue.DENIES_AROUND: rf"""
            {_BE} (\w+mente |ser )?({_FALSE}|{_REFUTED}|negativ[oa]s?|imposible)
            {_BE} (sólo )?(una? )?(mito|bulo|mentira|falacia|invento)|no {_BE} (ciert[oa]|verdad|real|correct[oa])s?
            (no|nunca) (se (produjo|concretó)|ocurrió|sucedió|tuvo lugar|prosperó|existe|existió){_END}|fracasó{_END}
            (se (ha )?(descart|desmint|desment|cancel|frustr)\w+){_END}|(carecen? de|no tienen?) (fundamento|base)
        """,
        Cue.DENIES_WORD: rf"""
            (?<=\w )no(?= {_NO_VERB}{_ADJECTIVE}\b(?! (a|al|con|por|de|en) ))
            (los|las|el|un|una|del) no|no(?= -| hodgkin)
        """,
        Cue.DENIES_PHRASE: r"""
            sin(?! que| \w+[aei]r(se|l[oae]s?)? )|(ausencia|falta|carencia|inexistencia) del?|(libres?|exent[oa]s?) del?
            en (vez|lugar) del?|a diferencia del?|excepto|salvo|a excepción del?|cero|nul[oa]s?
            (retirada|suspensión) del?
        """,
        Cue.DENIES: rf"""
            (no|nunca|tampoco|jamás) (se )?(pued[ea]n?|podía|es posible)|no|ni|nunca|jamás|tampoco|nadie|nada|ningun[oa]
            ningún|sin|nieg(a|an|o)|neg(ó|aron|ado|aba|ando|ar)|desm(ient|int|ent)\w+|descart(a|an|ó|aron|ado|amos|ando)
            refut\w+|exclu(ye|yen|yó|yeron|ido)|rechaz(a|an|ó|aron|ado)|rehus\w+|desestim\w+|carec(e|en|ía|ían|ió)
            dej(a|an|ó|aron|ado) de|lejos de(?= \w+r )|{_FALSE} que|(mito|bulo|mentira|falso) (de que|que|:)
            (falsa|errónea|equivocada)mente|negativ[oa]s? (para|a)|(imposib|incapa)\w+ (de|para|que)
            (ineficaz|ineficaces|inútil|inútiles|ajen[oa]s?) (contra|para|en|a|al|frente)|fracas\w+ (en|al)
            (suspend|retir)(e|en|ió|imos|er|amos)|se (han? )?(suspend|retir)\w+(?! (de|del|en|a) )
            (renunci|desist)\w+ (a|de)(?= \w+[aei]r )
        """,
    },
    stop=r"""
        ;|(?<=\w{5} )\.|pero|sino|aunque|porque|mientras|(?<!, )(sin embargo|no obstante)|a pesar|pese a|si bien|s\xed
        (ya|puesto|dado|así) que|pues|por (lo|eso|ello|tanto)|debido a|cuando|en cambio|hasta que|(?<=, )(sólo|con|si)
        , (que|quien|quienes|donde|cuy[oa]s?|(el|la|lo|los|las) (cual|cuales|que))|(tras|después de|antes de) \w+[aei]r
        [—–]
    """,
    verb=_VERB + r"(?<= y )\w\w+[ae]n?(?= (con|para|a|el|la|los|las|una?|_) )",
    joiner=r"y|e|o|u|ni|tampoco|así como",
    opener=r"que|si|entre|tanto",
    relative=r"que|quien|quienes",
    aside=r"""
        en(?! cambio)|ni|que|quien|cuy[oa]|según|sin embargo|no obstante|de hecho|por ejemplo|(?<=_ , )(el|la|una?)
    """,
    adjunct=r"en|a|al|por|desde|durante|tras|hacia|hasta",
    filler=r"el|la|los|las|lo|le|les|un|una|se|su|sus|ha|han|es|son|fue|está|están|hay",
    belonging=r"_|del?|en|el|la|su|(ex)?(president|director|fundador|ministr|jef|alcalde|portavoz|líder|capital)\w*",
    naming=r"como|tales como|incluyendo|llamad[oa]s?|conocid[oa]s? como|\(",
)
