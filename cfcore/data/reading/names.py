"""Recognizing from a column's name what kind of thing it holds, in several languages.

Every reader of tables goes by `_KINDS`, so a name that works for ratings works everywhere. A name
may fit several kinds: `place` is an item or a rank, and the caller decides which.
"""

import re
import sys
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

_LONGEST_NAME = 200  # A longer cell is cut, so that no pattern takes long over it.
_MOST_NAMES = 100  # Any further columns of a header can only be the items of a wide table.
_PATTERN_RANK = sys.maxsize  # A name that only fits a pattern ranks after every word.

_RECBOLE_TYPE = r":(token|float)(_seq)?$"
_REMARK_IN_BRACKETS = r"(?<=\w)\s*[(\[](?!\d{4}).*[)\]]$"  # A year belongs to a title, and stays.
_ACCENT = "[\u0300-\u036f]"
_STARTS_WITH_ID = re.compile(r"\s*((?i:id)[\W_]|[Ii]d[A-Z]|ID[A-Z][a-z])")
_PERSON = re.compile("customer|user|client|member")
_ENDS_WITH_ID = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Normalize a column's name for comparing, so that "User_ID (text)" becomes "userid".

    Case, accents, punctuation, a remark in brackets and RecBole's `:type` are dropped.
    """
    name = name.strip()[:_LONGEST_NAME]
    name = re.sub(f"{_RECBOLE_TYPE}|{_REMARK_IN_BRACKETS}", "", name)
    return re.sub(r"[\W_]+", "", _without_accents(name).casefold())


def _without_accents(text: str) -> str:
    """Return text with é as e, and so on. Korean and Japanese syllables stay whole."""
    decomposed = unicodedata.normalize("NFKD", text)
    return unicodedata.normalize("NFC", re.sub(_ACCENT, "", decomposed))


class _Kind:
    """The names by which one kind of column goes."""

    def __init__(self, words: str = "", pattern: str | None = None) -> None:
        """Take `words` with spaces between them, the best first, and a pattern for other names."""
        self._pattern = pattern
        self._ranks: dict[str, int] = {}
        for position, word in enumerate(_without_accents(words).split()):
            self._ranks.setdefault(word, position)

    def rank(self, plain_name: str) -> int | None:
        """Return how well a normalized name fits: 0 is best, and None is not at all."""
        if plain_name in self._ranks:
            return self._ranks[plain_name]
        if self._pattern and re.fullmatch(self._pattern, plain_name):
            return _PATTERN_RANK
        return None


def _compounds(things: str, endings: str, also_alone: bool = False) -> str:
    """Join each word of `things` with each of `endings`, in both orders, as in userid and iduser.

    The arguments and the result are words with spaces between them. With `also_alone`, each thing
    follows its compounds, unless it is a mere initial such as the u of uid.
    """
    names = []
    for thing in things.split():
        for ending in endings.split():
            names += [thing + ending, ending + thing]
        is_initial = len(thing) == 1 and thing.isascii()
        if also_alone and not is_initial:
            names.append(thing)
    return " ".join(names)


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
_ORDERS = """order invoice transaction basket receipt ticket bill cart checkout salesorder trans
    txn 주문 영수증 거래 장바구니 전표 bestellung bestell auftrag auftrags rechnung rechnungs beleg
    commande facture panier pedido orden factura fatura ordine fattura scontrino bestelling bestel
    factuur zamówienie zamówienia faktura заказ заказа чек чека 注文 伝票 取引 订单 交易
    session 세션"""
_ID = (
    """id 아이디 no nr num number 번호 code 코드 key idx index uuid nummer numero номер 番号 编号"""
)
_NAME = "name 명 이름"
_TYPE = "type name kind typ 유형 타입 종류 명 类型 種別"

_USER_IDS = _compounds(_USERS, _ID, also_alone=True)
_ITEM_IDS = _compounds(_ITEMS, _ID, also_alone=True)
_ITEM_TITLES = _compounds(_ITEMS, f"title 제목 {_NAME}")
_EVENTS = """event action behavior behaviour interaction activity 이벤트 행동 활동 액션 ereignis
    aktion événement evento acción ação azione actie zdarzenie событие действие イベント 行動
    事件 行为"""
_SYSTEMS = "system algorithm algo model method recommender engine variant 알고리즘 모델"

_KINDS = {
    # Who rated or bought.
    "user": _Kind(
        f"{_USER_IDS} {_compounds(_USERS, _NAME)} users nickname 닉네임 아이디 email",
        r".*(user|customer|member|profile)(id|name)|.*steamid"
        r"|(customer|buyer|user)email|emailaddress",
    ),
    # What was rated or bought.
    "item": _Kind(
        f"{_ITEM_IDS} items movies films products",
        r".*(item|product|movie|film|book|beer|game|article|song|track)id|.*sku",
    ),
    # Names of items that may as well be a review's text, an amount or a kind of items.
    "vague item": _Kind("content stock artist album"),
    # A cell under such a name is expected to hold several items.
    "several items": _Kind(pattern=r".*(item|product|sku|movie|film|book|song|track)(s|ids|list)"),
    # A piece of music, who made it, and where it came out.
    "track": _Kind(_compounds("track song", f"{_ID} {_NAME} title", also_alone=True)),
    "artist": _Kind(_compounds("artist", f"{_NAME} {_ID}", also_alone=True)),
    "album": _Kind(_compounds("album", f"{_NAME} {_ID}", also_alone=True)),
    # One person's opinion, which an average, an age rating or a prediction is not.
    "rating": _Kind(
        """yourrating myrating userrating myscore mygrade userscore rating
        ratings overall stars star score rate grade vote preference liked like
        평점 별점 점수 평가 평가점수 선호도 recommended isrecommended votedup nota bewertung
        puntuacion calificacion valoracion avaliacao voto cijfer beoordeling
        ocena betyg оценка 評価 评分""",
        r"(?!.*(avg|average|mean|imdb|num|total|age|content|predict))"
        r".*(rating|score|stars|평점)[xy]?",
    ),
    # Either a rating, or the number of readers who found a review helpful.
    "vote": _Kind("vote"),
    # The rating in one person's export from a site, beside the site's own average.
    "own rating": _Kind(pattern=r"(my|your)(rating|score)"),
    # How often or how long an item was used, or how many were bought.
    "count": _Kind(
        """playcount plays count counts cnt pieces pcs quantity qty
        listens listencount clicks clickcount views viewcount purchases
        purchasecount visits frequency freq hours hoursplayed playtime
        watchtime viewtime dwelltime units menge anzahl cantidad quantite 수량
        횟수 재생수 조회수 클릭수""",
        r".*(quantity|qty|수량|횟수).*"
        r"|(n|num|numberof)(plays|clicks|views|orders)|units(sold|ordered)",
    ),
    # A count of events, which has no fractions, unlike a quantity or a duration.
    "tally": _Kind(
        pattern=r".*(plays|listens|clicks|views|visits|counts?|cnt|재생수|조회수|클릭수|횟수)"
    ),
    # A number for each pair, whose name does not say whether it is a rating or a count.
    "value": _Kind("value weight label target feedback r y 값"),
    # When something happened.
    "time": _Kind(
        """timestamp unixreviewtime unixtime datetime ratedat daterated
        createdat time date ts epoch when 타임스탬프 일시 날짜 일자 시간 시각 datum fecha
        zeit""",
        r".*(date|time|timestamp|edat|일시|일자|날짜|[문매가성록]일)(utc|ms)?",
    ),
    # A date that belongs to the user or the item, and not to the rating.
    "other date": _Kind(pattern=r".*(birth|release|signup|생년|개봉|출간|가입).*"),
    # The id of an order or a visit, which the rows of one purchase share.
    "order": _Kind(
        _compounds(_ORDERS, f"{_ID} ref reference 号", also_alone=True),
        r".*(order|invoice|transaction|basket|receipt|session|cart)(id|no|number)",
    ),
    # The heading of a file that has one basket on each line.
    "basket": _Kind("basket baskets transaction transactions"),
    # What the user did, such as a view or a purchase. A bare "type" may also be that of the item.
    "event": _Kind(
        f"{_compounds(_EVENTS, _TYPE, also_alone=True)} transactiontype type 유형",
        r".*(event|action|behaviou?r|interaction|activity)type|user(event|action|behaviou?r)",
    ),
    # What became of an order, such as "cancelled". A bare "state" is usually part of an address.
    "status": _Kind(
        """status orderstatus orderstate financialstatus paymentstatus 주문상태 상태 statut estatus
        stato статус ステータス 状態 状态""",
        r"(?!.*(marital|employment|member|account|customer|user|회원|고객|결혼))"
        r"(.*(status|상태|статус|ステータス|状態|状态)|(status|statut|статус).*)"
        r"|(estado|stato|etat|situacao)(de|del|dell|dela|do)?(pedido|orden|ordine|commande)",
    ),
    # A flag that says whether a purchase was undone.
    "return": _Kind(pattern=r"(is|was)?(return(ed)?|cancell?ed|refund(ed)?)(flag)?"),
    # What an item is called.
    "title": _Kind(
        f"{_ITEM_TITLES} title 제목 titel titre titulo name 이름 description",
        r"(?!review|job|sub|user|post).*title",
    ),
    # A title that says whose it is, which a bare "title" leaves open.
    "item title": _Kind(_ITEM_TITLES),
    # The name of either a person or a thing.
    "bare name": _Kind("name 이름"),
    # The two columns over which a person's name may be split, in the order of writing.
    "first name": _Kind("firstname vorname 성"),
    "last name": _Kind("lastname surname nachname 이름"),
    # The groups that an item belongs to.
    "genres": _Kind("genres genre genrename 장르 category categories 카테고리 분류 class"),
    # The year in which an item came out.
    "year": _Kind("year releaseyear yearpublished 연도"),
    # What a survey asks about the person.
    "personal": _Kind(
        """index unnamed0 id no nr age alter gender sex grade class group year semester zip
        나이 연령 성별 학년 반 번호 학번 학기"""
    ),
    # Small numbers that may stand beside the ratings of a wide table, and are none.
    "small fact": _Kind(
        "min minimum lowest max maximum highest range rank siblings children kids 최고 최저",
        r".*(howmany|howoften|howmuch|howold|numberof|imdb|tmdb|metascore|rottentomatoes).*",
    ),
    # Facts that only people have, and that therefore mark a table of users.
    "age or sex": _Kind("age gender sex 나이 성별"),
    # A row or a column that sums up others.
    "total": _Kind(
        """total totals count grandtotal subtotal all sum average avg mean median
        합계 총계 소계 평균 summe gesamt""",
        r"(average|avg|mean|median|total|sum|count|n|num|number)?(of)?(rat(ed|ings)|seen)"
        r"|(average|avg|mean|total)(rating|score|stars)|sd|std(dev|ev)?|표준편차|평균(평점|점수|별점)",
    ),
    # An amount that is no opinion, such as a price or a duration.
    "measure": _Kind(
        pattern=r".*(price|preis|prix|precio|amount|betrag|cost|total|revenue"
        r"|discount|sales|profit|shipping|tax|usd|kg|year|month|day|week|hour|minutes|seconds"
        r"|duration|size|latitude|longitude|가격|금액|단가|나이|연도)"
        r"|age|lat|lon|lng|(n|num|numberof)(items|lines|products)"
    ),
    # A code or a category, which is no amount even if it is written in digits.
    "label": _Kind(
        pattern=r".*(id|no|number|code|zip|age|index|gender|sex|type|category|rank"
        r"|position|order|ordered|번호|코드|성별"
        r"|channel|platform|device|status|event|source|version|behaviou?r"
        r"|method|currency|language|insession|sequence)"
        r"|payment(mode)?|tender|warehouse"
        r"|invoice|session|row|store|shop|branch|aisle|department|country|city|region"
        r"|action|(order)?dow"
    ),
    # The id of anything.
    "id": _Kind(pattern=rf".*({'|'.join(_ID.split())}|sku|asin|isbn)"),
    # A column that may only number the rows. An empty name is one.
    "row number": _Kind(pattern=r"|unnamed0|level0|index|row|no|nr|id|번호|순번"),
    # Free text, such as a review.
    "remark": _Kind(pattern=r".*(comment|remark|feedback|의견|리뷰|비고|소감).*|.*(review|notes?)"),
    # An item's place in a list of recommendations, where the lowest comes first.
    "rank": _Kind(
        "rank ranking position pos slot 순위 추천순위 랭킹 rang posición 順位 排名 place order",
        r"(?!.*(score|id$))(rank|slot).*|placement"
        r"|(item|list|rec|recommendation|score)(rank|position)",
    ),
    # What a list of recommendations is sorted by, where the highest comes first.
    "score": _Kind(
        "score prediction relevance probability 점수 예측 스코어 得分",
        r"(?!.*rank$)(score|pred|prob|relevance|rating(pred|est|hat)).*"
        r"|(rank|ranking|model|rec|recommendation)score",
    ),
    # The recommender that made a list.
    "system": _Kind(_compounds(_SYSTEMS, f"{_NAME} id", also_alone=True)),
    # Any name that starts with a word for a user, such as customer_hash or customer_age. It only
    # counts in a table that must have users, and has no better name for them.
    "about user": _Kind(pattern=r"(user|uid|customer|member|client|visitor|account|person).*"),
    # The same for items, with the words for a recommended one.
    "about item": _Kind(
        pattern=r"(item|iid|product|sku|stock|movie|film|article|book|song|track|artist|rec|추천).*"
    ),
}


def _comparable(name: str) -> str:
    """Return a name as `plain` does, but with a leading "id" at its end, as in student_id."""
    if _STARTS_WITH_ID.match(name):
        return plain(name).removeprefix("id") + "id"
    return plain(name)


@lru_cache(maxsize=8192)
def rank(name: str, kind: str) -> int | None:
    """Return how well a column's name fits a kind such as "user": 0 is best, None not at all.

    No name fits a kind that has no entry in the table, such as "user title".
    """
    if kind not in _KINDS:
        return None
    return _KINDS[kind].rank(_comparable(name))


def is_named(name: str, *kinds: str) -> bool:
    """Return whether a column's name fits any of the kinds, such as "user" or "rating"."""
    return any(rank(name, kind) is not None for kind in kinds)


def best_named(names: Sequence[str], *kinds: str) -> list[str]:
    """Return the names that fit any of the kinds, the best fit first.

    An earlier kind wins over a later one, and among equals an earlier name wins.
    """
    fits = []
    for (priority, kind), (position, name) in product(enumerate(kinds), enumerate(names)):
        fit = rank(name, kind)
        if fit is not None:
            fits.append((priority, fit, position))
    return list(dict.fromkeys(names[position] for _, _, position in sorted(fits)))


def is_header(row: Sequence[str]) -> bool:
    """Return whether a row has at least two usual column names, such as `user` and `rating`."""
    kinds = "user", "item", "rating", "count", "time", "title", "genres"
    known_names = {plain(cell) for cell in row[:_MOST_NAMES] if is_named(cell, *kinds)}
    return len(known_names) >= 2


def names_pairs(header: Sequence[str]) -> bool:
    """Return whether a header names both a column of users and a column of items."""
    names = header[:_MOST_NAMES]
    has_users = any(is_named(name, "user") for name in names)
    has_items = any(is_named(name, "item") for name in names)
    return has_users and has_items


def is_other_id(name: str) -> bool:
    """Return whether a name is that of an id of some unknown thing, as `dish_id` is.

    The id of a user, an order, a store or the like does not count.
    """
    if not (_ENDS_WITH_ID.search(name) or _STARTS_WITH_ID.match(name)):
        return False
    thing = _comparable(name).removesuffix("id")
    return not is_named(thing, "label", "measure", "user", "time", "order")


def is_persons_id(name: str) -> bool:
    """Return whether a name is that of some id of a person, as customer_unique_id is."""
    is_id = is_other_id(name) or (is_named(name, "user") and is_named(name, "id"))
    return is_id and _PERSON.search(plain(name)) is not None
