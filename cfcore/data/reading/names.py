"""Recognizing from a column's name what kind of thing it holds, in several languages."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

# In each list, an earlier word wins over a later one.
_USERS = """user customer cust reviewer member visitor client buyer shopper
    rater reader listener viewer critic player student pupil respondent
    participant person account profile utilisateur usuario benutzer nutzer
    kunde cliente 사용자 유저 고객 회원 이용자 구매자 평가자 학생 학번 ユーザー 用户 gebruiker klant
    utente utilizador użytkownik användare пользователь клиент 顧客 会員 客户 u"""
_ITEMS = """item movie film product prod book anime song track game article
    joke business restaurant recipe video course hotel place beer wine show
    app content album artist stock asin parentasin isbn sku produit producto
    pelicula produkt artikel 아이템 영화 상품 제품 도서 책 콘텐츠 작품 품목 노래 곡 商品 映画 电影
    lineitem boek buch livre libro livro filme prodotto produto articulo фильм
    товар книга i"""
_ID = "id 아이디 no nr num number 번호 code 코드 key idx index uuid -"
_NAME = "name 명 이름"


def _compounds(things: str, endings: str) -> str:
    """Join each word of `things` with each of `endings`, in both orders, as in userid and iduser.

    The arguments and the result are words with spaces between them. The ending "-" leaves the thing
    by itself.
    """
    names = (
        name.strip("-")
        for a, b in product(things.split(), endings.split())
        for name in (a + b, b + a)
    )
    return " ".join(name for name in names if name not in ("u", "i"))


_ITEM_TITLES = _compounds(_ITEMS, f"title 제목 {_NAME}")
_WORDS = {
    "user": f"{_compounds(_USERS, _ID)} {_compounds(_USERS, _NAME)} users nickname 닉네임 email",
    "item": f"{_compounds(_ITEMS, _ID)} items movies films products",
    "rating": """yourrating myrating userrating myscore userscore rating
        ratings overall stars star score rate grade vote preference liked like
        평점 별점 점수 평가 평가점수 선호도 recommended isrecommended votedup nota bewertung
        puntuacion calificacion valoracion avaliacao voto cijfer beoordeling
        ocena betyg оценка 評価 评分""",
    "count": """playcount plays count counts cnt pieces pcs quantity qty
        listens listencount clicks clickcount views viewcount purchases
        purchasecount visits frequency freq hours hoursplayed playtime
        watchtime viewtime dwelltime units menge anzahl cantidad quantite 수량
        횟수 재생수 조회수 클릭수""",
    "time": """timestamp unixreviewtime unixtime datetime ratedat daterated
        createdat time date ts epoch when 타임스탬프 일시 날짜 일자 시간 시각 datum fecha
        zeit""",
    "title": f"{_ITEM_TITLES} title 제목 titel titre titulo name 이름 description",
    "genres": "genres genre 장르 category categories 카테고리 분류 class",
    "total": "total totals count grandtotal subtotal all sum average avg mean median "
    "합계 총계 소계 평균 summe gesamt",
    "year": "year releaseyear yearpublished 연도",
    "personal": """index unnamed0 id no nr age alter gender sex grade class group year semester zip
        나이 연령 성별 학년 반 번호 학번 학기""",  # What a survey asks about the person.
    # These may as well be a review's text, an amount or a kind of items.
    "vague item": "content stock artist album",
    "item title": _ITEM_TITLES,  # A bare "title" leaves open what it is the title of.
    "bare name": "name 이름",
    "first name": "firstname vorname 성",
    "last name": "lastname surname nachname 이름",
    "basket": "basket baskets transaction transactions",
    "age or sex": "age gender sex 나이 성별",
    "value": "value weight label target feedback r y 값",
}
_RANKED = {kind: words.split() for kind, words in _WORDS.items()}
# Names that only fit a pattern, such as Book-Rating or InvoiceDate, rank after the words.
_PATTERNS = {
    "user": r".*(user|customer|member|profile)(id|name)|.*steamid"
    r"|(customer|buyer|user)email|emailaddress",
    "item": r".*(item|product|movie|book|beer|game)id|.*sku",
    "count": r".*(quantity|qty|수량|횟수).*"
    r"|(n|num|numberof)(plays|clicks|views|orders)|units(sold|ordered)",
    "rating": r"(?!.*(avg|average|mean|imdb|num|total|age|content|predict))"
    r".*(rating|score|stars|평점)[xy]?",
    "own rating": r"(my|your)(rating|score)",
    "title": r"(?!review|job|sub|user|post).*title",
    "total": r"(average|avg|mean|median|total|sum|count|n|num|number)?(of)?(rat(ed|ings)|seen)"
    r"|(average|avg|mean|total)(rating|score|stars)|sd|std(dev|ev)?|표준편차|평균(평점|점수|별점)",
    "time": r".*(date|time|timestamp|edat|일시|일자|날짜|[문매가성록]일)(utc|ms)?",
    "other date": r".*(birth|release|signup|생년|개봉|출간|가입).*",
    "measure": r".*(price|preis|prix|precio|amount|betrag|cost|total|revenue"
    r"|discount|sales|profit|shipping|tax|usd|kg"
    r"|year|month|day|week|hour|minutes|seconds|duration|size|latitude|longitude|가격|금액|단가|나이|연도)"
    r"|age|lat|lon|lng",
    "label": r".*(id|no|number|code|zip|age|index|gender|sex|type|category|rank"
    r"|position|order|ordered|번호|코드|성별"
    r"|channel|platform|device|status|event|source|version|behaviou?r)"
    r"|invoice|session|row|store|shop|branch|aisle|department|country|city|region"
    r"|action|(order)?dow",
    "id": rf".*({'|'.join(_ID.split())}|sku|asin|isbn)",
    "row number": r"|unnamed0|level0|index|row|no|nr|id|번호|순번",
    "remark": r".*(comment|remark|feedback|의견|리뷰|비고|소감).*|.*(review|notes?)",
    "return": r"(is|was)?(return(ed)?|cancell?ed|refund(ed)?)(flag)?",
}


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Normalize a column's name for comparing, so that "User_ID (text)" becomes "userid".

    Case, accents, punctuation, a remark in brackets and RecBole's `:type` are dropped.
    """
    name = re.sub(
        r":(token|float)(_seq)?$|(?<=\w)\s*[(\[](?!\d{4}).*[)\]]$", "", name.strip()[:200]
    )
    name = unicodedata.normalize(
        "NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    )
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=8192)
def rank(name: str, kind: str) -> int | None:
    """Return how well a column's name fits a kind such as "user": 0 is best, None not at all."""
    word = plain(name)
    if word in _RANKED.get(kind, ()):
        return _RANKED[kind].index(word)
    return sys.maxsize if kind in _PATTERNS and re.fullmatch(_PATTERNS[kind], word) else None


def is_named(name: str, *kinds: str) -> bool:
    """Return whether a column's name fits any of the kinds, such as "user" or "rating"."""
    return any(rank(name, kind) is not None for kind in kinds)


def is_header(row: Sequence[str]) -> bool:
    """Return whether a row names at least two things that a table of ratings or titles holds."""
    kinds = "user", "item", "rating", "count", "time", "title", "genres"
    return len({plain(cell) for cell in row[:100] if is_named(cell, *kinds)}) >= 2


def names_pairs(header: Sequence[str]) -> bool:
    """Return whether a header names both a column of users and a column of items."""
    return all(any(is_named(name, kind) for name in header[:100]) for kind in ("user", "item"))


def is_other_id(name: str) -> bool:
    """Return whether a name ends in "id", and is not that of a user, an order or the like."""
    is_id = re.search(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$", name)
    return bool(is_id) and not is_named(
        plain(name).removesuffix("id"), "label", "measure", "user", "time"
    )
