"""Deciding what tables mean, which gives a plan for reading them.

A decision needs evidence: an option, a name that fits, a known format, or a table with so few
columns that only one reading makes sense. Without any, planning "asks": it raises an `UnclearError`
that names the option to set, and may propose the likeliest reading.

The modules follow the steps in `docs/files.md`:

1. The table of ratings among several: `tables`, `pooling`, `records` and `joins`.
2. Its layout: `layout`, `lists`, `item_lists`, `wide` and `wide_facts`.
3. The columns of users and items: `roles`, `id_columns` and `spellings`.
4. The column of ratings: `rating_column`.
5. The rows that count: `rows`.
6. Ratings or counts: `thousands`, `values` and `checks`.
7. Times and details: `times`, `details` and `descriptions`.

These terms are used throughout:

- A role is what a column is used as: user, item, rating, time or title. A free or spare column has
  no role.
- A column is "named as" users if its header is one that `names` lists for users, such as userId.
- A long table has one rating in each row. A wide table is a matrix of users and items.
- Stars are numbers up to 10 in whole or half steps.
- A marker is a value that means "not rated", such as 99. A stray is a rare rating far off the
  scale, such as 444 typed for 4.
- A fact or detail is an attribute of a user or an item, such as an age or a genre.
- A profile is one person's export of ratings, which has no column of users.
"""
