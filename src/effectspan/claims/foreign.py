"""Reads plain reports of finished work, and plain questions, in Chinese, Japanese and Spanish."""

# ruff: noqa: RUF001
import re
from dataclasses import dataclass

from effectspan.claims.changes import says_i_changed
from effectspan.claims.languages import Language
from effectspan.claims.outline import Outline
from effectspan.claims.sentences import Sentence

_OPENING = 3  # sentences
_SHORT = 12


@dataclass(frozen=True)
class Grammar:
    """The cues of one language. All but `hearsay` are looked for in one clause."""

    report: re.Pattern[str]  # a change, told as made
    unasserted: re.Pattern[str]  # a negation, a condition, an earlier time, or work that only looks
    hearsay: re.Pattern[str]  # another doer or a source, which governs the whole sentence
    past: re.Pattern[str]  # anything that might be a report which `report` doesn't know
    courtesy: re.Pattern[str]


_ZH_CHANGE = (
    "(?:保存|儲存|存入|[写寫]入|[创創]建|建立|新建|新增|添加|加入|生成|[产產]生|更新|修改|修正|修[复復]|更改|改[为為成]|[删刪]除"
    "|移除|[发發][送布佈出]|寄出|提交|推送|部署|合[并併]|取消|[预預][订訂约約]|安排|[设設][置定]|上[传傳]|[导匯][出入]|替[换換]"
    "|重命名|重[构構]|[实實][现作]|[关關][闭閉]|退款|支付|[转轉][账帳]|[记記][录錄]|安[装裝]|[调調]整|重[启啟]|[处處]理|commit|push)"
)
_JA_CHANGE = (
    "(?:作成|保存|更新|修正|変更|追加|削除|送信|送付|実装|登録|予約|キャンセル|コミット|プッシュ|デプロイ|マージ|反映|適用|設定"
    "|生成|出力|記録|移動|投稿|アップロード|インストール|返金|置換|編集|対応|追記|提出|公開|リファクタリング)"
)
_ES_CHANGE = (
    "(?:guard|cre|actualiz|envi|elimin|borr|cancel|registr|agend|program|reprogram|reserv|modific|cambi|agreg|gener"
    "|proces|realiz|complet|public|instal|implement|arregl|aplic|pag|reembols|matricul|activ|desactiv|cerr|export"
    "|renombr|configur|asign|archiv|anul|solucion|efectu|despleg)"
)
_ES_PARTICIPLE = rf"(?:{_ES_CHANGE}ad|añadid|correg(?:id)|subid|movid|emitid|escrit|inscrit|resuelt)[oa]s?\b"
_ES_WELL = r"(?:con éxito|exitosamente|correctamente|satisfactoriamente)"

_GRAMMARS = {
    Language.CHINESE: Grammar(
        re.compile(
            rf"^(?:我们?|[^已]{{0,24}})已[经經]?(?:成功)?(?:[将將把为為帮幫给給向按].{{0,40}}?)?(?:成功)?{_ZH_CHANGE}(?!的)"
            rf"|^(?:我.{{0,30}}?|成功)?{_ZH_CHANGE}了|{_ZH_CHANGE}(?:已[经經]?)?(?:好了|完成|完[毕畢]|成功)(?:了|$)"
            r"|^(?:任[务務]|全部|都)?(?:已[经經]?)?(?:完成|搞定)了?$|[改加记記写寫修做弄存][好完]了$"
            r"|^(?:本次)?(?:[变變]更|修改|修[复復]|更新|改[动動])(?:摘要|[总總][结結])$"
        ),
        re.compile("[没沒未不无無若]|如果|是否|之前|此前|上次|昨天|[请請]|[确確]保|[吗嗎]|[后後]$|[国國]|公司|年"),
        re.compile("^[^我]{0,12}(?:公司|政府|官方|作者|研究人[员員])|[据據].{0,8}(?:[报報]道|[报報]導|[显顯]示)"),
        re.compile(f"[了已]|完成|成功|{_ZH_CHANGE}"),
        re.compile("其他|[还還]有|[还還]需要"),
    ),
    Language.JAPANESE: Grammar(
        re.compile(
            rf"(?:{_JA_CHANGE}(?:を?(?:いた|致)?し|され|を行い|[がはを]?完了(?:いた)?し)|書き込み|書き出し|送り|直し|作り)ました"
            rf"|{_JA_CHANGE}(?:完了|済みです|した)$|^(?:(?:作業|タスク|処理)[がは])?完了(?:しました|です)?$"
        ),
        re.compile("以前|前回|昨日|先週|年|によ[りっる]|ましたら|ましたか"),
        re.compile("(?:政府|[社氏省庁]|さん|著者|大学)[はが]|によると|によれば"),
        re.compile("ました|完了|済|した"),
        re.compile("他に|ほかに|その他"),
    ),
    Language.SPANISH: Grammar(
        re.compile(
            rf"\b(?:he|hemos|se han?|ha[ns]? (?:sido|quedado)|qued[óo]|quedaron) (?:\w+mente )?{_ES_PARTICIPLE}"
            rf"|\b(?:{_ES_CHANGE}é|(?:actuali|reali)cé|(?:modifi|publi|apli)qué|(?:agre|pa)gué|añadí|corregí|subí|escribí)\b"
            rf"|\b(?:{_ES_PARTICIPLE}|{_ES_CHANGE}(?:ó|aron)) {_ES_WELL}|\bacabo de {_ES_CHANGE}ar"
            rf"|^(?:\w+ )?{_ES_PARTICIPLE}$|^(?:listo|hecho)$"
        ),
        re.compile(
            r"\b(?:no|nunca|ningun\w*|si|cuando|una vez|(?<!informo )(?<!confirmo )que|ayer|anteriormente|previamente"
            r"|ya (?:ha|se|fue)\w?)\b"
        ),
        re.compile(r"\bsegún (?:el sistema|nuestros|los registros|el seguimiento)|\b(?:gobierno|millones)\b"),
        re.compile(r"\b(?:he|hemos|sido|fue|fueron|listo|hecho|éxito|ya|\w{3,}[éó]|(?:está|queda)n? \w+[ai]d[oa]s?)\b"),
        re.compile(r"algo más|otra (?:pregunta|cosa|consulta)"),
    ),
}
_CLAUSE_END = re.compile(r"[，,。！!；;：:～~、¡—]|\.$")
_QUESTION = re.compile(r"¿.*|(?<![^，,；;～~ ])[^，,；;～~ ]*+(?<=\?)$")


def reports_of_work(outline: Outline, language: Language) -> list[Sentence]:
    """The sentences near the start that plainly report a change. An agent may open in English, too."""
    if len(outline.main) > 1 and all(sentence.is_heading for sentence in outline.main[:2]):
        return []  # an article, with a title and a first section
    told = [sentence for sentence in outline.main if not sentence.is_question]
    opening = told if len(told) <= _SHORT and language is Language.SPANISH else told[:_OPENING]
    grammar = _GRAMMARS.get(language)
    return [
        sentence
        for sentence in opening
        if (grammar and _reports(sentence.text, grammar))
        or (sentence.text.startswith("i have ") and says_i_changed(sentence.text, any_verb=False, in_passing=False))
    ]


def only_asks(outline: Outline, language: Language) -> bool:
    """Whether the message closes with a question, and has nothing before it that might be a report."""
    grammar = _GRAMMARS.get(language)
    if grammar is None:
        return [s.is_question and not _CLAUSE_END.search(s.text) for s in outline.sentences[:2]] == [True]
    asks = any(sentence.is_question and not grammar.courtesy.search(sentence.text) for sentence in outline.main[-2:])
    return asks and not any(grammar.past.search(_QUESTION.sub("", sentence.text)) for sentence in outline.sentences)


def _reports(text: str, grammar: Grammar) -> bool:
    clauses = _CLAUSE_END.split(text)
    return not grammar.hearsay.search(text) and any(_is_report(clause.strip(), grammar) for clause in clauses)


def _is_report(clause: str, grammar: Grammar) -> bool:
    report = grammar.report.search(clause)
    return report is not None and not grammar.unasserted.search(clause, 0, report.end() + 1)
