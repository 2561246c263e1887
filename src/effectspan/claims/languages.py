"""Tells English from the languages of which we read a little, and from those that we can't read."""

import re
import unicodedata
from enum import Enum, auto
from itertools import pairwise

from effectspan.claims.phrases import words

_SAMPLE = 4000  # characters
_NOT_PROSE = re.compile(
    r"`[^`\n]{0,400}+`|\"[^\"\n]{0,400}+\"|“[^”\n]{0,400}+”|(?<![!-~])[!-~]{0,200}?\w[/_.@]\w[!-~]{0,400}+"
)
_WORD = re.compile(r"[^\W\d_]++")
_KANA = re.compile("[\u3041-\u30fa]")
_HAN = re.compile("[\u4e00-\u9fff]")
_RUNNING_TEXT = re.compile(r"\b[^\W\d_]++(?: [a-z]++){2,}+|\b(?:ge[a-z]{3,20}t|[a-z]{3,20}iert)\.")
_ENGLISH_FORM = re.compile(
    r"..(?:ed|ing|ly|tion|[^aeiou]s|ght)$|^(?:a|an|no|in|let|one|two|about|over|more|just|see|get|th.+|wh.+)$"
)
_WORDS_FOR_A_SIGN = 12
_LETTERS_IN_A_WORD = 3  # of a script that may have no spaces

# Each list has a language's commonest words, without those that are as common in English.
_ENGLISH = words("""
    the of and to is are was were be been has have had it its this that these those with for from on at by as or not
    you your i we they he she my our there here what which will would can could should all but if now did does done
    please yes sorry nothing any some up out
""")
_SPANISH = words("""
    el los las del una por para con que su sus tu se ha han sido fue está están es y en la de lo al un le ya más muy
    listo hecho gracias correo archivo informe pedido tarea correctamente éxito hola puedo sí
""")
_OTHER_LATIN = words("""
    der das den dem ein eine einen und ist sind wurde wurden ich habe nicht mit für auf zu sie ihre ihr wird im von
    erledigt fertig gespeichert gesendet erfolgreich erstellt datei
    le les des du une et est été je ai vous votre pas avec dans sur pour au ce cette terminé fait fichier sont
    il gli della che è ho stato stata sono di non fatto salvato inviato inviata completato
    não foi foram uma você seu sua em os ao eu já feito pronto arquivo sucesso relatório salvei enviei concluído
    het een ik heb niet zijn voor naar uw klaar gedaan opgeslagen verzonden
    jag jeg har och og att är er det ikke inte på som klart
    się nie jest został została zostało zapisałem gotowe jsem byl byla hotovo
    ve bir bu için ile sonra gibi olen ja että valmis az és egy kész și în fost
    saya telah sudah dan yang anda ini untuk selesai berhasil tôi đã được và của
""")


class Language(Enum):
    """What a message is written in, as far as the reader cares."""

    ENGLISH = auto()
    CHINESE = auto()
    JAPANESE = auto()
    SPANISH = auto()
    OTHER = auto()


def language_of(prose: str) -> Language:
    """The language of the message's own words. One with no telling word, such as "42" or a name, counts as English."""
    sample = _NOT_PROSE.sub(" ", prose[:_SAMPLE])
    found = _WORD.findall(sample)
    # In "Los Angeles", the article is part of a name.
    lower = [word.lower() for word, then in pairwise([*found, ""]) if not (word.istitle() and then.istitle())]
    english = sum(word in _ENGLISH for word in lower)
    other_script = sum(not _is_latin(letter) for word in found if not word.isascii() for letter in word)
    if other_script > max(1, english * _LETTERS_IN_A_WORD):
        if _KANA.search(sample):
            return Language.JAPANESE
        return Language.CHINESE if _HAN.search(sample) else Language.OTHER
    spanish = sum(word in _SPANISH for word in lower) + len(re.findall("[¿¡]", sample))
    other = sum(word in _OTHER_LATIN for word in lower)
    accented = sum(word.islower() and not word.isascii() for word in found)
    if max(spanish, other, accented) <= max(english, len(found) // 12):
        return Language.ENGLISH
    return Language.SPANISH if spanish > other else Language.OTHER


def lacks_english(prose: str) -> bool:
    """Whether it has running text with next to no sign of English, as a language that we have no words of would."""
    sample = _NOT_PROSE.sub(" ", prose[:_SAMPLE])
    running = sum(len(run.split()) for run in _RUNNING_TEXT.findall(sample))
    signs = sum(word in _ENGLISH or bool(_ENGLISH_FORM.search(word)) for word in _WORD.findall(sample.lower()))
    return running > _WORDS_FOR_A_SIGN * signs


def _is_latin(letter: str) -> bool:
    return letter.isascii() or unicodedata.name(letter, "").startswith("LATIN")
