# The words of docs/reference/graphs/functions.md. The generator computes each example's result.
- title: Lists
  functions:
    - usage: list.map(x, f)
      gives: A list with the value of `f` for each element `x`.
      example: '[1, 2, 3].map(n, n * 10)'
    - usage: list.filter(x, f)
      gives: The elements for which `f` is true.
      example: '[1, 2, 3].filter(n, n > 1)'
    - usage: list.exists(x, f)
      gives: Whether `f` is true for at least one element.
      example: '[1, 2, 3].exists(n, n > 2)'
    - usage: list.all(x, f)
      gives: Whether `f` is true for every element. It is true for an empty list.
      example: '[1, 2, 3].all(n, n > 2)'
    - usage: count(list)
      gives: The number of elements.
      example: count(['A', 'B'])
    - usage: distinct(list)
      gives: The list without its repeats, in the same order.
      example: distinct(['A', 'B', 'A'])
    - usage: join(list, separator)
      gives: The elements as one text.
      example: join(['A', 'B'], '-')

- title: Numbers
  functions:
    - usage: sum(a, ...)
      gives: The sum of numbers, or of lists of numbers. The sum of an empty list is 0.
      example: sum([0.1, 0.2])
    - usage: min(a, ...)
      gives: The smallest of some numbers, or of lists of numbers.
      example: min(30, [12.5, 80])
    - usage: max(a, ...)
      gives: The largest of some numbers, or of lists of numbers.
      example: max(30, [12.5, 80])
    - usage: round(x, places?)
      gives: The nearest number with that many decimal places. A half rounds away from zero.
      example: round(1.005, 2)
    - usage: floor(x)
      gives: The number rounded down to a whole one.
      example: floor(2.7)
    - usage: ceil(x)
      gives: The number rounded up to a whole one.
      example: ceil(2.1)
    - usage: abs(x)
      gives: The number without its sign.
      example: abs(-4)
    - usage: number(text)
      gives: The number that a decimal string spells.
      example: number('007.50')

- title: Text
  functions:
    - usage: trim(text)
      gives: The text without the space around it.
      example: trim('  a b ')
    - usage: lower(text)
      gives: The text in lower case.
      example: lower('Sales@Example.com')
    - usage: upper(text)
      gives: The text in upper case.
      example: upper('sp')
    - usage: digits(text)
      gives: Only the characters from 0 to 9.
      example: digits('01310-100')
    - usage: concat(a, ...)
      gives: Texts and numbers, one after another.
      example: concat('SO-', 1042)
    - usage: split(text, separator)
      gives: A list of the parts. An empty separator gives the characters.
      example: split('SP,RJ', ',')
    - usage: substring(text, start, end?)
      gives: The characters from `start` up to, but not including, `end`. They are counted from 0.
      example: substring('01310100', 0, 5)
    - usage: padStart(text, length, fill)
      gives: The text, with `fill` repeated before it until it has that length.
      example: padStart(42, 5, '0')
    - usage: replace(text, pattern, by)
      gives: The text with every match of an RE2 pattern replaced.
      example: replace('01310100', '(\d{5})(\d{3})', '$1-$2')
    - usage: matches(text, pattern)
      gives: Whether an RE2 pattern matches anywhere in the text.
      example: matches('SO-1042', '^SO-\d+$')
    - usage: startsWith(text, part)
      gives: Whether the text starts with that part.
      example: startsWith('SO-1042', 'SO-')
    - usage: endsWith(text, part)
      gives: Whether the text ends with that part.
      example: endsWith('shop.example', '.br')
    - usage: text(x)
      gives: Any value as text. A list or an object becomes JSON.
      example: text(12.5)
  remarks: |
    `digits`, `concat`, `join`, `padStart` and `matches` also accept a number in place of text.

    In `replace`, `$1` to `$9` stand for the pattern's groups only if `by` is written in the formula. If `by` comes from the data, it is plain text.

- title: Dates and times
  functions:
    - usage: date(instant, zone)
      gives: The date at that instant in a time zone.
      example: date('2027-01-05T01:30:00Z', 'America/Sao_Paulo')
    - usage: time(instant, zone)
      gives: The time of day at that instant in a time zone.
      example: time('2027-01-05T01:30:00Z', 'America/Sao_Paulo')
    - usage: weekday(date)
      gives: The day of the week, from 1 for Monday to 7 for Sunday.
      example: weekday('2027-01-08')
    - usage: addDays(date, n)
      gives: The date `n` days later.
      example: addDays('2027-01-08', 2)
    - usage: addMonths(date, n)
      gives: The date `n` months later. If that month is too short, it is the month's last day.
      example: addMonths('2027-01-31', 1)
    - usage: addBusinessDays(date, n, holidays?)
      gives: The date `n` days later, not counting Saturdays, Sundays and the listed dates.
      example: addBusinessDays('2027-01-08', 2, ['2027-01-11'])
    - usage: daysBetween(from, to)
      gives: How many days `to` is after `from`.
      example: daysBetween('2027-01-08', '2027-02-01')
    - usage: addDuration(instant, duration)
      gives: A later instant, in UTC. The duration is in ISO 8601 form, and its days have 24 hours.
      example: addDuration('2027-01-08T23:00:00Z', 'PT2H')
  remarks: |
    `n` can be negative, to go back in time.

    A function on dates refuses an instant, because one instant falls on different days in different places. Say which place you mean, as in
    `addDays(date($now, 'America/Sao_Paulo'), 1)`. For the same reason, a function on instants refuses a bare date.

- title: Absent values
  functions:
    - usage: coalesce(a, b, ...)
      gives: The first value that is neither missing nor `null`.
      example: coalesce($vars.MAX, 1000)
    - usage: exists(x)
      gives: Whether the value is neither missing nor `null`.
      example: exists(order.coupon)
  remarks: |
    Only these two functions can read a [variable](data.md#variables) that is not set. Anywhere else, such a variable fails the step, even in a condition.
