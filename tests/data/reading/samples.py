"""Small made-up files, each in a form in which people save their data."""

import io
import json
import math

import openpyxl

# Most samples hold these 12 ratings, by 4 users of 5 films, with a mean of 3.25.
PEOPLE = ["Renée", "Björn", "Iñaki", "Chloé"]
FILMS = ["Café Noir", "Águila", "Fog", "Tide", "Salt, Sand and Sea"]
RATINGS = [
    (0, 0, 2.5), (0, 2, 5), (0, 4, 3.5),
    (1, 0, 4), (1, 1, 1), (1, 3, 4.5),
    (2, 1, 3), (2, 2, 2), (2, 3, 5),
    (3, 0, 3.5), (3, 3, 4), (3, 4, 1),
]  # fmt: skip
NAMED_RATINGS = [(PEOPLE[user], FILMS[film], stars) for user, film, stars in RATINGS]
UNRATED = [("Renée", "Tide"), ("Björn", "Fog"), ("Chloé", "Águila")]

GOODS = ["Rake", "Hose", "Spade", "Twine", "Gloves", "Shears"]
# Each of 8 customers bought 4 of the 6 goods.
PURCHASES = [(buyer, (buyer + step) % 6) for buyer in range(8) for step in (0, 1, 3, 4)]
# Each of 6 players rated 4 of 8 games, from 2 to 10.
SCORES = [
    (player + 1, 201 + (3 * player + step) % 8, 2 + (5 * player + 2 * step) % 9)
    for player in range(6)
    for step in (0, 1, 2, 5)
]
GAMES = ["Anchor", "Bramble", "Cinder", "Dune", "Ember", "Fjord", "Glade", "Heath"]


def table(rows, separator=",", encoding="utf-8", line_end="\n"):
    """Return rows as a delimited file, with quotes around the cells that hold the separator."""
    lines = []
    for row in rows:
        cells = [f'"{cell}"' if separator in str(cell) else str(cell) for cell in row]
        lines.append(separator.join(cells) + line_end)
    return "".join(lines).encode(encoding)


def plain(extra_rows=()):
    return table([("user_id", "item_id", "rating"), *NAMED_RATINGS, *extra_rows])


def european_excel():
    """Windows-1252, semicolons, decimal commas, a title, empty rows, and days before months."""
    rows = [
        (person, film, str(stars).replace(".", ","), f"{2 + index:02}.03.2023")
        for index, (person, film, stars) in enumerate(NAMED_RATINGS)
    ]
    title = ("Our cinema evenings", "", "", "")
    empty = ("", "", "", "")
    header = ("User ID", "Movie", "Rating", "Date")
    return table([title, empty, header, *rows, empty], ";", "cp1252", "\r\n")


def unicode_excel():
    """UTF-16, tabs, and upper-case names of columns in another order."""
    rows = [(stars, film, person) for person, film, stars in NAMED_RATINGS]
    return table([("RATING", "ITEM_ID", "USER_ID"), *rows], "\t", "utf-16", "\r\n")


def korean_excel():
    people = ["민준", "서연", "지호", "하은"]
    films = ["바다", "겨울밤", "산책", "등대", "첫눈"]
    rows = [(people[user], films[film], stars) for user, film, stars in RATINGS]
    return table([("사용자", "영화", "평점"), *rows], encoding="cp949", line_end="\r\n")


def matrix_rows(unrated_cells):
    """Return a row for each person, who writes their own `unrated_cells` for an unseen film."""
    stars_by_pair = {(user, film): stars for user, film, stars in RATINGS}
    return [
        [person, *(stars_by_pair.get((user, film), unrated_cells[user]) for film in range(5))]
        for user, person in enumerate(PEOPLE)
    ]


def matrix_workbook():
    book = openpyxl.Workbook()
    for row in [["What we thought"], [], ["Name", *FILMS], *matrix_rows([None, "?", None, None])]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def amazon_reviews():
    """Amazon's field names, ids with leading zeros, and texts with line breaks and quotes."""
    reviews = [
        {
            "overall": stars,
            "verified": True,
            "reviewerID": f"AQ{user}ZK",
            "asin": f"00{film}71X",
            "reviewText": 'Well,\nit was "new"',
            "unixReviewTime": 1_400_000_000 + index,
        }
        for index, (user, film, stars) in enumerate(RATINGS)
    ]
    return "".join(json.dumps(review) + "\n" for review in reviews).encode()


def recbole():
    header = ("user_id:token", "item_id:token", "rating:float", "timestamp:float")
    rows = [
        (user + 1, film + 1, stars, 950_000_000 + index)
        for index, (user, film, stars) in enumerate(RATINGS)
    ]
    return table([header, *rows], "\t")


def pandas_export():
    """An index without a name, and user ids that were saved as floats."""
    rows = [
        (index, float(user + 1), film + 50, stars)
        for index, (user, film, stars) in enumerate(RATINGS)
    ]
    return table([("", "user_id", "anime_id", "rating"), *rows])


def netflix_blocks():
    """A line for each film, followed by its ratings, which are rounded up to whole stars."""
    rows = []
    for block in range(5):
        rows.append([f"{block + 1}:"])
        for user, film, stars in RATINGS:
            if film == block:
                rows.append([5100 + user, math.ceil(stars), f"2004-0{user + 3}-21"])
    return table(rows)


def orders():
    """No ratings. The first pair is bought again on line 14, and line 15 has no customer."""
    rows = [
        (4000 + index, 310 + user, f"G-{film}", f"2023-08-{index + 11} 14:15")
        for index, (user, film, _) in enumerate(RATINGS)
    ]
    repeated = (4012, 310, "G-0", "2023-09-04 08:00")
    anonymous = (4013, "", "G-3", "2023-09-05 17:45")
    return table([("OrderNo", "CustomerID", "ProductID", "OrderDate"), *rows, repeated, anonymous])


def imdb_profile():
    """One person's export, with no column of users and a second column of ratings."""
    header = ["Const", "Your Rating", "Date Rated", "Title", "Title Type", "IMDb Rating", "Year"]
    rows = [
        (f"tt900{index}417", 10 - index, f"2023-02-1{index}", film, "movie", f"6.{index}", year)
        for index, (film, year) in enumerate(zip(FILMS, range(1981, 2001, 4), strict=True))
    ]
    return table([header, *rows])


def letterboxd_profile():
    rows = [
        (f"2023-02-1{index}", film, year, f"https://example.org/f{index}", 5 - index / 2)
        for index, (film, year) in enumerate(zip(FILMS, range(1981, 2001, 4), strict=True))
    ]
    return table([("Date", "Name", "Year", "Letterboxd URI", "Rating"), *rows])


def zeros_and_ones():
    """A matrix of 40 users and 15 items. One user has no item, five have four, the rest three."""
    rows = []
    for user in range(40):
        steps = (0, 4, 9, 11) if user < 5 else (0, 4, 9)
        chosen = set() if user == 20 else {(7 * user + step) % 15 for step in steps}
        rows.append([user + 1, *(int(item in chosen) for item in range(15))])
    return table([["user", *(f"club {letter}" for letter in "abcdefghijklmno")], *rows])


def ratings_named_users():
    """The file of ratings has "users" in its name, and its column of users has no telling name."""
    return {
        "puzzle-best-users.csv": table(
            [("Asked at the winter market", "gameID", "rating"), *SCORES]
        ),
        "puzzle-titles.csv": table([("example.org game ID", "title"), *enumerate(GAMES, 201)]),
    }


def exported_sheets():
    """Two sheets of one workbook, so that both files have "ratings" in their names."""
    rows = [(f"m{user}", book + 1, 1 + (2 * user + book) % 5) for user, book in PURCHASES]
    return {
        "Novel ratings - ratings.csv": table([("reader", "book_id", "stars"), *rows]),
        "Novel ratings - titles.csv": table([("book_id", "book"), *enumerate(GAMES[:6], 1)]),
    }


def ratings_and_history():
    """The history has the columns of the ratings, with a 1 for their pairs and a few more."""
    header = ("User_ID", "Item_ID", "Feedback")
    seen = [(user, game, 1) for user, game, _ in SCORES] + [(user, 209, 1) for user in (2, 4, 5)]
    return {
        "play_ratings.tsv": table([header, *SCORES], "\t"),
        "play_history.tsv": table([header, *seen], "\t"),
    }


def shop_with_few_skus():
    """Shopify's order lines for 16 pairs, some bought twice. Only one product has an SKU."""
    header = ["Name", "Email", "Created at"]
    header += [f"Lineitem {part}" for part in ("quantity", "name", "price", "sku")]
    baskets = [(buyer, [buyer, (buyer + 1) % 5]) for buyer in range(5)]
    baskets += [(buyer, [(buyer + 1) % 5, (buyer + 3) % 5]) for buyer in range(5)]
    baskets += [(2, [1, 2]), (4, [4, 0])]
    rows = []
    for order, (buyer, goods) in enumerate(baskets):
        about = (f"#{701 + order}", f"c{buyer}@example.org", f"2023-10-{order + 10} 16:20:00 +0200")
        for good in goods:
            sku = "HOSE-20" if GOODS[good] == "Hose" else ""
            rows.append((*about, 1, GOODS[good], f"{5 + 4 * good}.90", sku))
    return table([header, *rows])


def purchases_with(column, amounts, extra_rows, customer_column):
    """Return the 32 purchases, with `amounts` in turn in a third column, and then more rows."""
    rows = [
        (f"K{buyer + 41}", GOODS[good], amounts[index % len(amounts)])
        for index, (buyer, good) in enumerate(PURCHASES)
    ]
    return table([(customer_column, "Product", column), *rows, *extra_rows])


def returns_as_negative_amounts():
    returns = [("K41", "Gloves", -1), ("K43", "Spade", -10), ("K46", "Rake", -3)]
    return purchases_with("Pieces", [1, 2, 10, 1, 5, 2, 20, 1, 3], returns, "Customer")


def guest_orders():
    guests = [("N/A", GOODS[index % 6], 1 + index % 3) for index in range(14)]
    return purchases_with("Quantity", [2, 1, 4, 3, 1], guests, "CustomerID")


def returns_by_status():
    undone = {2: "returned", 9: "returned", 16: "cancelled", 23: "returned", 28: "returned"}
    rows = [
        (buyer + 41, f"G{good}", 1 + index % 3, undone.get(index, "delivered"))
        for index, (buyer, good) in enumerate(PURCHASES)
    ]
    return table([("customer_id", "product_id", "quantity", "status"), *rows])


def raters_of_one_name():
    """Five films down and four raters across, two of whom are called Sam."""
    rows = [
        ("film", "Sam", "Ida", "Noor", "Sam"),
        ("Anchor", 2, "", 4, 5),
        ("Bramble", 3, 5, 1, ""),
        ("Cinder", "", 2, 2, 4),
        ("Dune", 5, 4, 3, 1),
        ("Ember", 1, 3, "", 2),
    ]
    return table(rows)


def counts_beside_a_context():
    counts = [2, 1, 140, 6, 3, 1, 27, 4, 412, 2, 9, 58, 5]
    rows = [
        (user, game, counts[index % len(counts)], "work" if index % 3 else "home")
        for index, (user, game, _) in enumerate(SCORES)
    ]
    return table([("user", "item", "cnt", "place"), *rows], "\t")


def adjacency_lists():
    """Each line has a user and their items, but could as well be one basket."""
    lines = ["0 2 4 7", "1 1 3 6 8 9", "2 5 9", "3 1 2 4 5 7 8", "4 3 6 7", "5 2 8", "6 1 4 5 6 9"]
    return table([line.split() for line in lines], " ")


# Each sample is a file's content, or a folder's files by their names.
SAMPLES = {
    "clean.csv": plain(),
    "excel-europe.csv": european_excel(),
    "excel-unicode.txt": unicode_excel(),
    "excel-korean.csv": korean_excel(),
    "wide.csv": table([["", *FILMS], *matrix_rows(["", "?", "", ""])]),
    "wide.xlsx": matrix_workbook(),
    "reviews.jsonl": amazon_reviews(),
    "atomic.inter": recbole(),
    "pandas-export.csv": pandas_export(),
    "unrated-marker.csv": plain([(*pair, -1) for pair in UNRATED]),
    "netflix-blocks.txt": netflix_blocks(),
    "purchases.csv": orders(),
    "broken-rows.csv": plain([(*UNRATED[0], "superb"), UNRATED[1], (*UNRATED[2], "inf")]),
    "header-only.csv": table([("user_id", "item_id", "rating")]),
    "profile-imdb.csv": imdb_profile(),
    "profile-letterboxd.csv": letterboxd_profile(),
    "wide-zero-one.csv": zeros_and_ones(),
    "users-in-the-name": ratings_named_users(),
    "sheets-export": exported_sheets(),
    "ratings-and-history": ratings_and_history(),
    "shop-blank-sku.csv": shop_with_few_skus(),
    "one-row-a-user.txt": table([(user, (4 * user + 3) % 11, 1, 0) for user in range(30)], "\t"),
    "returns-by-sign.csv": returns_as_negative_amounts(),
    "wide-same-name.csv": raters_of_one_name(),
    "count-column.tsv": counts_beside_a_context(),
    "guests.csv": guest_orders(),
    "returns-by-status.csv": returns_by_status(),
    "adjacency.txt": adjacency_lists(),
}


def write_sample(folder, name):
    """Write the sample of this name into a folder, and return its path."""
    path = folder / name
    if isinstance(SAMPLES[name], bytes):
        path.write_bytes(SAMPLES[name])
    else:
        path.mkdir()
        for file_name, content in SAMPLES[name].items():
            (path / file_name).write_bytes(content)
    return path
