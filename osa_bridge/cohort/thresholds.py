"""The limits by which cells are judged, in a study's file and in one of new subjects."""

# Stray cells
STRAY_SHARE, STRAY_CELLS = 0.05, 2
"""Up to this share of a column, or this many cells, may be blanked without a question."""
UNREAD_SHARE, NEW_CATEGORY_SHARE = 0.2, 0.5
"""Rules that fail to read more of a column than this, or of its categories, do not fit it."""
RARE_SHARE = 0.02
"""A word this rare beside a known scale may be a slip of the pen."""

# Types
MAX_LEVELS = 20
"""More different words than this are free text."""
MOST_STATED_LEVELS = 100
"""The most categories that a column may have, when the study file calls it categorical."""
LARGEST_ITEM_SCORE = 7
"""Whole numbers up to this are an item's levels."""
MOST_BANDS = 12
FEWEST_RATED = 4
"""So many labelled codes that count up from "never" are a rating."""
NUMERIC_SHARE = 0.5
"""A column is a measurement if this share of it can be read as numbers."""
PARTLY_NUMERIC_SHARE = 0.2
"""With this share of numbers it is not left out as text, nor with this share of words as items."""
SAMPLED_TEXTS = 200
"""So many distinct cells show whether a column holds dates or text."""
SENTENCE_WORDS = 6
LONGEST_AMOUNT = 12
"""Characters in a cell such as `5 or 6`, which is meant as a number."""
LISTED_CHOICES_SHARE = 0.8
"""Common choices make up this share of what a multi-select column lists."""

# Identifiers
FEWEST_SERIALS = 10
ROW_NUMBER_SPREAD = 1.2
"""Unrepeated numbers that span no more than this many times their count are row numbers."""
LONG_NUMBER, VERY_LONG_NUMBER = 10**5, 10**6
"""Unrepeated, unrounded numbers of the first size may be ids, and of the second are."""
SHORTEST_PRIVATE_NUMBER = 1000
"""A postcode or a telephone number is at least this."""
DISTINCT_SHARE = 0.9
FEWEST_RISING = 20
SPREADSHEET_DAYS = (36_526, 51_136)
"""2000 to 2040, as a spreadsheet shows dates that have lost their format."""
SMALL_NUMBER = 1000
"""Among numbers under this, one of those is a date."""

# Repeated subjects
FEWEST_PAIRS, MOST_PAIRS = 10, 500
MOST_VISITS, MOST_CEILINGS = 20, 2
"""An id has at most two values, such as a code, in more rows than one subject has visits."""
ALIKE = 0.8
"""Rows of one subject are at most this far apart, relative to rows of different subjects."""
STANDARD_ERRORS = 5
"""Far enough beyond chance that none of thousands of columns gets there by luck."""

# Missing codes
CODE_SHARE = 0.25
"""A one-digit code in more of the cells than this may be the end of the scale."""
VALUE_SHARE = 0.75
"""What more of the cells than this hold is a value, whatever it looks like."""
CODE_RATIO = 1.25
"""A code is at least this many times the highest value."""
CLEAR_GAP = 3
"""Steps between an item's top score and a one-digit code that leave no doubt."""
CROWDED = 5
"""So many subjects at a column's highest value make it the end of a scale, not a thin tail."""
ZERO_SPREADS = 3
"""Zero is apart from the rest if their median is this many interquartile ranges above it."""

# Possible values
POSSIBLE_SPANS, POSSIBLE_RATIO = 4, 2
"""A value is impossible if so many spans past the highest, and so many times it."""
UNIT_RATIO, NARROW_RATIO = 10, 5
"""Or if it is under a tenth of the lowest, where the highest is under five times that."""

# Units
UNIT_SLACK = 3
"""A unit fits if it brings the median within this factor of the bare numbers' range."""
CLEARLY_CLOSER = 0.5
"""A unit wins if it leaves this share of the next best's distance, or less."""
FEWEST_FOR_A_MEDIAN = 5
UNIT_GAP = 5
"""Two tight clusters of bare numbers, this factor apart, may be in two units."""
BODY_CELSIUS = (32, 43)
HOURS_IN_A_DAY, OLDEST_CHILD = 24, 20
"""Bare numbers under these may be hours, or years."""
