"""What a column's name says about it."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

# In each list, an earlier word wins over a later one.
_USERS = """user customer cust reviewer member visitor client buyer shopper rater reader listener viewer
    critic player student pupil respondent participant person account profile utilisateur usuario benutzer nutzer
    kunde cliente 사용자 유저 고객 회원 이용자 구매자 평가자 학생 학번 ユーザー 用户
    gebruiker klant utente utilizador użytkownik användare пользователь клиент 顧客 会員 客户 u"""
_ITEMS = """item movie film product prod book anime song track game article joke business restaurant recipe
    video course hotel place beer wine show app content album artist stock asin parentasin isbn sku
    produit producto pelicula produkt artikel 아이템 영화 상품 제품 도서 책 콘텐츠 작품 품목 노래 곡
    商品 映画 电影 lineitem boek buch livre libro livro filme prodotto produto articulo фильм товар книга i"""
_ID = "id 아이디 no nr num number 번호 code 코드 key idx index uuid -"
_NAME = "name 명 이름"
_RATINGS = """yourrating myrating userrating myscore userscore rating ratings overall stars star score rate grade vote
    preference liked like 평점 별점 점수 평가 평가점수 선호도
    recommended isrecommended votedup
    bewertung puntuacion calificacion valoracion nota avaliacao voto cijfer beoordeling ocena betyg оценка 評価 评分"""
_COUNTS = """playcount plays count counts quantity qty listens listencount clicks clickcount views viewcount
    purchases purchasecount visits frequency freq hours hoursplayed playtime units menge anzahl cantidad
    quantite 수량 횟수 재생수 재생횟수 구매수량 구매횟수 주문수량 조회수 클릭수 watchtime viewtime dwelltime"""
_TIMES = """timestamp unixreviewtime unixtime datetime ratedat daterated createdat time date ts epoch when
    타임스탬프 일시 날짜 일자 시간 시각 datum fecha zeit"""
_TITLES = "title 제목 titel titre titulo name 이름 description"
_GENRES = "genres genre 장르 category categories 카테고리 분류 class"
_PERSONAL = "id no nr age alter gender sex grade class group year semester zip 나이 연령 성별 학년 반 번호 학번 학기"
_TOTALS = "total totals grandtotal subtotal all sum average avg mean median 합계 총계 소계 평균 summe gesamt"


def _compounds(things: str, endings: str) -> str:
    """Each thing with each ending, before or after it. The ending "-" leaves the thing by itself."""
    pairs = product(things.split(), endings.split())
    names = (name.strip("-") for thing, end in pairs for name in (thing + end, end + thing))
    return " ".join(name for name in names if name not in ("u", "i"))


_NAMES = {
    "user": f"{_compounds(_USERS, _ID)} {_compounds(_USERS, _NAME)} users nickname 닉네임 email",
    "item": f"{_compounds(_ITEMS, _ID)} items movies films products",
    "rating": _RATINGS,
    "count": _COUNTS,
    "time": _TIMES,
    "title": f"{_compounds(_ITEMS, f'title 제목 {_NAME}')} {_TITLES}",
    "genres": _GENRES,
    "total": _TOTALS,
}
_RANKS = {
    role: {name: rank for rank, name in reversed(list(enumerate(names.split())))} for role, names in _NAMES.items()
}
# Names that only end in a known word, such as Book-Rating or InvoiceDate, rank last.
_ENDINGS = {
    "user": re.compile(r".*(user|customer|member|profile)(id|name)|.*steamid"),
    "item": re.compile(r".*(item|product|movie|book|beer)id|.*sku"),
    "count": re.compile(
        r".*(quantity|qty|수량|횟수).*|(n|num|numberof)(plays|clicks|views|orders)|units(sold|ordered)"
    ),
    "rating": re.compile(
        r"(?!.*(avg|average|mean|imdb|num|total|age|content|predict)).*(rating|score|stars|평점)[xy]?"
    ),
    "title": re.compile(r"(?!review|job|sub|user|post).*title"),
    "total": re.compile(
        r"(average|avg|mean|median|total|sum|count|n|num|number)?(of)?(rat(ed|ings)|seen)"
        r"|(average|avg|mean|total)(rating|score|stars)|sd|std(dev|ev)?|표준편차|평균(평점|점수|별점)"
    ),
    "time": re.compile(r".*(date|time|timestamp|edat|일시|일자|날짜|[문매가성록]일)(utc|ms)?"),
}
_MEASURE = re.compile(
    r".*(price|preis|prix|precio|amount|betrag|cost|total|revenue|discount|sales|profit|shipping|tax|usd|kg"
    r"|year|month|day|week|hour|minutes|seconds|duration|size|latitude|longitude"
    r"|가격|금액|단가|나이|연도)|age|lat|lon|lng"
)
_LABEL = re.compile(
    r".*(id|no|number|code|zip|age|index|gender|sex|type|category|rank|position|order|ordered|번호|코드|성별"
    r"|channel|platform|device|status|event|source|version|behaviou?r)"
    r"|invoice|session|row|store|shop|branch|aisle|department|country|city|region|action|(order)?dow"
)
_IDENTIFIER = re.compile(rf".*({'|'.join(_ID.split())}|sku|asin|isbn)")
_OTHER_DATE = re.compile("birth|release|signup|생년|개봉|출간|가입")


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Without case, accents, punctuation, a remark in brackets or RecBole's `:type`."""
    name = re.sub(r":(token|float)(_seq)?$|(?<=\w)\s*[(\[](?!\d{4}).*[)\]]$", "", name.strip()[:200])
    name = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)))
    return re.sub(r"[\W_]+", "", name.casefold())


def _rank(name: str, role: str) -> int | None:
    word = plain(name)
    if word in _RANKS[role]:
        return _RANKS[role][word]
    return sys.maxsize if role in _ENDINGS and _ENDINGS[role].fullmatch(word) else None


def is_named(name: str, *roles: str) -> bool:
    return any(_rank(name, role) is not None for role in roles)


def named(header: Sequence[str], role: str) -> list[int]:
    """The columns whose names suit a role, best first. The order of columns does not decide."""
    ranks = [(_rank(name, role), plain(name), at) for at, name in enumerate(header)]
    return [at for _, _, at in sorted(each for each in ranks if each[0] is not None)]


def is_header(row: Sequence[str]) -> bool:
    """Whether a row names at least two things that a table of ratings or titles holds."""
    roles = "user", "item", "rating", "count", "time", "title", "genres"
    return len({plain(cell) for cell in row[:100] if is_named(cell, *roles)}) >= 2


def names_pairs(header: Sequence[str]) -> bool:
    return bool(named(header, "user") and named(header, "item"))


def name_parts(header: Sequence[str]) -> list[int]:
    """The columns of a person's first and last name, if there are both."""
    words = list(map(plain, header))
    pairs = ("firstname", "lastname"), ("firstname", "surname"), ("vorname", "nachname"), ("성", "이름")
    return next(([words.index(word) for word in pair] for pair in pairs if set(pair) <= set(words)), [])


def is_measure(name: str) -> bool:
    """Whether a name says that its numbers are prices, years or the like, and so neither ids nor ratings."""
    return bool(_MEASURE.fullmatch(plain(name)))


def is_no_rating(name: str) -> bool:
    """Whether a name says that its numbers are something else than ratings."""
    return is_measure(name) or bool(_LABEL.fullmatch(plain(name))) or is_named(name, "user", "item", "time", "title")


def is_row_number(name: str) -> bool:
    return plain(name) in ("", "unnamed0", "level0", "index", "row", "no", "nr", "id", "번호", "순번")


def is_id(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(plain(name)))


def is_other_id(name: str) -> bool:
    """Whether it is the id of something that is not known to be an order, a shop or the like."""
    return bool(re.search(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$", name)) and not is_no_rating(plain(name).removesuffix("id"))


def is_vague_item(name: str) -> bool:
    """Whether a name may as well stand for a review's text, an amount or a kind of items."""
    return plain(name) in ("content", "stock", "artist", "album")


def is_remark(name: str) -> bool:
    return bool(re.search("comment|remark|review$|feedback|notes?$|의견|리뷰|비고|소감", plain(name)))


def is_bare_name(name: str) -> bool:
    return plain(name) in ("name", "이름")


def is_bare_title(name: str) -> bool:
    """Whether a name such as "title" leaves open what it is the title of."""
    return plain(name) in _TITLES.split() or _rank(name, "title") == sys.maxsize


def is_plain_value(name: str) -> bool:
    return plain(name) in ("value", "weight", "label", "target", "feedback", "r", "y", "값")


def is_other_date(name: str) -> bool:
    """Whether a date belongs to the person or the product, and not to the rating."""
    return bool(_OTHER_DATE.search(plain(name)))


def is_personal(name: str) -> bool:
    """Whether a survey's column asks about the person."""
    return plain(name) in _PERSONAL.split()
