-- The macros of rfair-sql 0.3.0

-- SELECT rfair_bin(n, [5, 20]) AS bin FROM unnest([5, 6, 21]) AS t (n);
--
--   bin
--   up to 5
--   over 5 to 20
--   over 20
CREATE OR REPLACE MACRO rfair_bin(value, edges) AS
CASE
    WHEN len(edges) = 0 OR edges != list_sort(list_distinct(edges), 'ASC')
        THEN error('rfair_bin needs edges that rise, such as [5, 20].')
    WHEN value IS NULL OR (typeof(value) IN ('DOUBLE', 'FLOAT') AND value::VARCHAR LIKE '%nan') THEN NULL
    -- The labels depend on the edges alone, so they are worked out once, not per row.
    ELSE list_transform(
        list_zip(
            list_prepend(NULL, list_transform(edges, lambda edge: regexp_replace(edge::VARCHAR, '(\.\d*[1-9])0+$|\.0+$', '\1'))),
            list_transform(edges, lambda edge: regexp_replace(edge::VARCHAR, '(\.\d*[1-9])0+$|\.0+$', '\1'))
        ),
        lambda bounds: coalesce(
            'over ' || bounds[1] || ' to ' || bounds[2], 'over ' || bounds[1], 'up to ' || bounds[2]
        )
    )[len(list_filter(edges, lambda _rfair_edge: _rfair_edge < value)) + 1]
END;

COMMENT ON MACRO rfair_bin IS 'A label for the bin that holds a value; bins include their upper edge';

-- An option's text as an expression. Plain words are a column's name, keywords and spaces too.
--
-- SELECT _rfair_expression_sql('Traveler type') AS words, _rfair_expression_sql('votes + 1') AS other;
--
--   words            other
--   "Traveler type"  (votes + 1)
CREATE OR REPLACE MACRO _rfair_expression_sql(expression) AS
CASE
    WHEN
        regexp_full_match(trim(expression::VARCHAR), '[[:alpha:][:^ascii:]_][\w[:^ascii:] ]*')
        AND NOT regexp_matches(
            trim(expression::VARCHAR),
            '^(true|false|null|current_date)$|^(not|case|interval) | (isnull|notnull)$'
            || '| (and|or|is|in|not|like|ilike|glob|between|collate) ',
            'i'
        )
        THEN '"' || trim(expression::VARCHAR) || '"'
    -- A line comment would swallow the bracket.
    ELSE '(' || CASE
        -- Each / gets a factor before it. The one that is added at the end is cut off again.
        WHEN current_setting('integer_division')
            THEN regexp_replace(expression::VARCHAR || ' /', '((?:''[^'']*''|"[^"]*"|//|/\*.*?\*/|[^/])*)/', '\1*1::DOUBLE/', 'g')[:-13]
        ELSE expression::VARCHAR
    END || CASE WHEN contains(expression::VARCHAR, '--') THEN chr(10) ELSE '' END || ')'
END;

-- The ranked reviews with group_1, group_2, …. A macro ranks and labels in one pass. Python joins
-- the labels here, so that all that takes `ranked_reviews` serves every grouping.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_labelled_reviews(ranked_reviews) AS TABLE
SELECT * FROM query_table(ranked_reviews);

-- What is wrong with the keys of order_by, over all reviews: problem, severity, count, example, advice.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_order_problems(order_keys) AS TABLE
WITH _rfair_key_totals AS (
    SELECT
        key,
        is_placed,
        sum(reviews) > 1 AND sum(empty) = sum(reviews) AS is_void,
        sum(empty)::BIGINT AS empty,
        min(empty_example) AS empty_example,
        sum(nan)::BIGINT AS nan,
        min(nan_example) AS nan_example
    FROM query_table(order_keys)
    GROUP BY key, is_placed
)

SELECT
    'NaN order key' AS problem,
    'error' AS severity,
    nan AS count,
    concat(key, ' is NaN ', nan_example) AS example,
    concat(
        'NaN, as from 0 / 0, would rank above every number. To rank such rows last, end the key in NULLS LAST, and order by nullif(',
        key, ', ''NaN'').'
    ) AS advice
FROM _rfair_key_totals
WHERE nan > 0
UNION ALL
SELECT
    'NULL order key' AS problem,
    'error' AS severity,
    empty AS count,
    concat(key, ' is NULL or empty in every row') AS example,
    'It ranks nothing. Check the column, and any format or pattern that reads it, or leave the key out.' AS advice
FROM _rfair_key_totals
WHERE is_void
UNION ALL
SELECT
    'empty order key' AS problem,
    'error' AS severity,
    empty AS count,
    format(
        '{:,} {} no {}, such as one {}',
        empty, CASE WHEN empty = 1 THEN 'review has' ELSE 'reviews have' END, key, empty_example
    ) AS example,
    'Where they were shown is unknown, and a guess would move the lift of any group that lacks the key more often. If they stand last, end the key in NULLS LAST; if first, in NULLS FIRST. Or fill it in with coalesce.' AS advice
FROM _rfair_key_totals
WHERE empty > 0 AND NOT is_void AND NOT is_placed;

-- Counts the reviews, and what is amiss with them: problem, count, example.
-- `labelled_reviews` carries `unmatched`. No example names a reviewer.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_quality_counts(labelled_reviews) AS TABLE
    SELECT
        'unknown reviewer' AS problem,
        coalesce(sum(1), 0)::BIGINT AS count,
        'in item ' || min(item_id) AS example
    FROM query_table(labelled_reviews)
    WHERE unmatched
    UNION ALL
    SELECT
        'NULL utility' AS problem,
        coalesce(sum(1), 0)::BIGINT AS count,
        'in item ' || min(item_id) AS example
    FROM query_table(labelled_reviews)
    WHERE utility IS NULL
    UNION ALL
    SELECT
        'repeated review' AS problem,
        coalesce(sum(copies), 0)::BIGINT AS count,
        'in item ' || min(item_id) AS example
    FROM query_table(labelled_reviews)
    WHERE copies > 0
    UNION ALL
SELECT
    'reviews' AS problem,
    count(*) AS count,
    NULL AS example
FROM query_table(labelled_reviews);

-- The positions that a list holds more than once: item_id, position, copies.
-- A bit mask per 64 positions finds the suspect lists without a hash table the size of the input.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_repeated_positions(ranked_reviews, positions_given) AS TABLE
WITH _rfair_suspects AS (
    SELECT item_id
    FROM query_table(ranked_reviews)
    GROUP BY item_id, snapshot, position >> 6
    HAVING count(*) > bit_count(bit_or(1::UBIGINT << (position & 63)::UBIGINT))
)

SELECT
    item_id,
    position,
    count(*) AS copies
FROM query_table(ranked_reviews)
WHERE positions_given AND item_id IN (SELECT suspects.item_id FROM _rfair_suspects AS suspects)
GROUP BY item_id, snapshot, position
HAVING count(*) > 1;

-- The labels of each grouping as they are written: group_by, spelling, reviews.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_spelling_sums(labelled_reviews, groupings) AS TABLE
WITH _rfair_label_combinations AS (
    SELECT
        COLUMNS('^group_\d+$'),
        count(*) AS reviews
    FROM query_table(labelled_reviews)
    GROUP BY ALL
),

_rfair_spellings AS (
    SELECT
        reviews,
        unnest(groupings) AS group_by,
        unnest(list_value(*COLUMNS('^group_\d+$'))) AS spelling
    FROM _rfair_label_combinations
)

SELECT
    group_by,
    spelling,
    sum(reviews)::DOUBLE AS reviews
FROM _rfair_spellings
GROUP BY group_by, spelling;

-- What is kept, yet may bear on the result: problem, severity, count, example, advice.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_warnings(quality_counts, has_utility) AS TABLE
WITH _rfair_flagged AS (
    SELECT
        problem,
        sum(count)::BIGINT AS count,
        min(example) AS example
    FROM query_table(quality_counts)
    GROUP BY problem
)

SELECT
    flagged.problem,
    'warning' AS severity,
    flagged.count,
    flagged.example,
    CASE flagged.problem
        WHEN 'unknown reviewer' THEN 'These reviews are kept, in the group "unknown" wherever the group comes from the reviewer. If they are many, check the keys.'
        WHEN 'unknown item' THEN 'These reviews count at the item level, but no query can return their item. If they are many, check the keys.'
        WHEN 'repeated review' THEN 'These rows are copies. Each review counts once in its list, at its first place; keep_repeats counts them all.'
        WHEN 'NULL utility' THEN 'These reviews keep their position, and are left out of treat_ratio and wre.'
    END AS advice
FROM _rfair_flagged AS flagged
INNER JOIN _rfair_flagged AS reviews ON reviews.problem = 'reviews' AND flagged.problem != 'reviews'
WHERE CASE flagged.problem
    WHEN 'NULL utility' THEN flagged.count > 0 AND (flagged.count < reviews.count OR has_utility)
    ELSE flagged.count > 0
END;

-- Sums over each query's lists, whose items get the attention v: vt and t. further_0 to further_3
-- sum the powers of v over the lists that items have beyond their first.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_attention_sums(lists, query_rows) AS TABLE
SELECT
    reviewed.slice,
    reviewed.reading,
    results.query,
    fsum(results.weight * reviewed.t) AS vt,
    fsum(reviewed.t) AS t,
        sum((1 - reviewed.part)) AS further_0,
        sum((1 - reviewed.part) * results.weight) AS further_1,
        sum((1 - reviewed.part) * results.weight * results.weight) AS further_2,
        sum((1 - reviewed.part) * results.weight * results.weight * results.weight) AS further_3
FROM query_table(lists) AS reviewed
INNER JOIN query_table(query_rows) AS results ON reviewed.item_key = results.item_key
GROUP BY reviewed.slice, reviewed.reading, results.query;

-- A row for each group of each list under each query, with what its reviews need to know of both.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_cells(counted_rows, weights, lifts) AS TABLE
SELECT
    estimates.family,
    estimates.estimate,
    cells.group_by,
    cells.item_id,
    cells.snapshot,
    cells.group_name,
    cells.written,
    cells.hidden,
    cells.exposure,
    lists.weight,
    lists.due,
    lists.n,
    lists.t / lists.n AS mean,
    lists.mu2,
    estimates.is_concentrated,
    estimates.exposure_lift
FROM query_table(counted_rows) AS cells
INNER JOIN query_table(weights) AS lists
    ON cells.reading = lists.reading AND cells.item_id = lists.item_id AND cells.snapshot = lists.snapshot
-- An outer join keeps its place. Made first, this one would pair every list with every query.
LEFT JOIN query_table(lifts) AS estimates
    ON
        cells.slice IS NOT DISTINCT FROM estimates.slice AND cells.group_by IS NOT DISTINCT FROM estimates.group_by AND cells.reading IS NOT DISTINCT FROM estimates.reading AND cells.group_name IS NOT DISTINCT FROM estimates.group_name
        AND lists.query IS NOT DISTINCT FROM estimates.query;

-- The rows of `cells` on each side of `halves`. Within items, `scale` weighs each item so that the group is due the
-- same on both sides, and an item that lacks the group on one side is left out.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_compared_cells(cells, differences, halves) AS TABLE
WITH _rfair_item_dues AS MATERIALIZED (
    SELECT
        estimate,
        item_id,
        sum(weight * mean * written) AS due
    FROM query_table(cells)
    GROUP BY estimate, item_id
    HAVING sum(weight * mean) > 0
),

_rfair_later_dues AS MATERIALIZED (
    SELECT
        dues.*,
        compared.baseline_estimate
    FROM _rfair_item_dues AS dues
    INNER JOIN query_table(differences) AS compared USING (estimate)
),

_rfair_item_scales AS MATERIALIZED (
    SELECT
        half.side,
        half.own_estimate AS estimate,
        later.item_id,
        2 * CASE WHEN half.sign > 0 THEN earlier.due ELSE later.due END / (later.due + earlier.due) AS scale
    FROM _rfair_later_dues AS later
    INNER JOIN _rfair_item_dues AS earlier
        ON later.baseline_estimate = earlier.estimate AND later.item_id = earlier.item_id
    INNER JOIN query_table(halves) AS half ON -later.estimate = half.comparison
)

SELECT
    *,
    estimate AS side
FROM query_table(cells)
UNION ALL BY NAME
SELECT * REPLACE (scale * weight AS weight, scale * weight * mean AS due)
FROM query_table(cells)
INNER JOIN _rfair_item_scales USING (estimate, item_id);

-- The sums of `compared_cells` in each item. `spread` is the variance of what the group gets if each list is shuffled.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_compared_items(compared_cells) AS TABLE
SELECT
    side,
    estimate,
    family,
    item_id,
    max(scale) AS scale,
    sum(written) AS members,
    fsum(weight * exposure) AS got,
    fsum(written * due) AS due,
    sum(weight * weight * mu2 * CASE WHEN n - 1 > 0 THEN (written * (n - written)) / (n - 1) ELSE 0 END) AS spread
FROM query_table(compared_cells)
GROUP BY side, estimate, family, item_id;

-- The rows of `halves` that hold the group, with its lift, the attention that it is `expected` to get, and its share s.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_compared_sides(halves, compared_items, side_items, lifts) AS TABLE
WITH _rfair_side_sums AS MATERIALIZED (
    SELECT
        own.side,
        fsum(own.due) AS expected,
        fsum(own.got) / expected AS lift,
        expected / fsum(own.scale * whole.got) AS s,
        (sum(own.spread) * sum(own.spread) < (10 - 1e-9) * sum(own.spread * own.spread)) AS is_concentrated
    FROM query_table(compared_items) AS own
    INNER JOIN query_table(side_items) AS whole USING (family, item_id)
    GROUP BY own.side
)

SELECT
    half.*,
    sums.* EXCLUDE (side) REPLACE (coalesce(sums.s, lifted.s) AS s)
FROM query_table(halves) AS half
INNER JOIN _rfair_side_sums AS sums USING (side)
INNER JOIN query_table(lifts) AS lifted ON half.own_estimate = lifted.estimate;

-- The rows of `item_rows` in each reading of the totals. `written` then counts the `hidden` reviews too, and a group
-- that is on no page has its row. A reading speaks only of the group that `is_subject`.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_counted_rows(item_rows, slices, hidden_reviews, has_totals) AS TABLE
WITH _rfair_held_rows AS NOT MATERIALIZED (
    SELECT
        *,
        0 AS reading,
        0 AS hidden,
        TRUE AS is_subject,
        TRUE AS is_reported
    FROM query_table(item_rows)
),

_rfair_subject_rows AS (
    SELECT * FROM query(CASE WHEN has_totals THEN 'FROM ' || hidden_reviews ELSE $$SELECT 0 AS reading, NULL AS item_id, NULL AS snapshot, 0e0 AS hidden, FALSE AS is_reported, FALSE AS is_on_top, '' AS group_by, '' AS group_name LIMIT 0$$ END)
    WHERE group_name IS NOT NULL
),

_rfair_read_rows AS (
    SELECT
        cells.* EXCLUDE (written),
        subjects.reading,
        cells.group_name = subjects.group_name AS is_subject,
        is_subject AND subjects.is_reported AS is_reported,
        is_subject::INTEGER * subjects.hidden AS hidden,
        is_subject::INTEGER * subjects.hidden + cells.written AS written
    FROM query_table(item_rows) AS cells
    INNER JOIN _rfair_subject_rows AS subjects USING (group_by, item_id, snapshot)
    UNION ALL BY NAME
    SELECT
        unseen.* REPLACE (unseen.is_reported AND unseen.group_name IS NOT NULL AS is_reported),
        lists.slice,
        unseen.group_name IS NOT NULL AS is_subject,
        unseen.hidden AS written,
        0 AS reviews,
        0 AS exposure,
        0 AS exposure_squared
    FROM query(CASE WHEN has_totals THEN 'FROM ' || hidden_reviews ELSE $$SELECT 0 AS reading, NULL AS item_id, NULL AS snapshot, 0e0 AS hidden, FALSE AS is_reported, FALSE AS is_on_top, '' AS group_by, '' AS group_name LIMIT 0$$ END) AS unseen
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    ANTI JOIN query_table(item_rows) USING (group_by, item_id, snapshot, group_name)
    WHERE unseen.hidden > 0
)

SELECT * FROM query_table(CASE WHEN has_totals THEN '_rfair_read_rows' ELSE '_rfair_held_rows' END);

-- One row on how far pages and totals cover each other. Raises if they do not meet, or if the totals are shares.
-- Past a share of ratings without text, no bound on how those differ can be trusted: the totals are `unreadable`.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_coverage(total_lists, total_rows) AS TABLE
WITH _rfair_covered AS (
    SELECT
        count(DISTINCT item_key) AS items_with_totals,
        count(DISTINCT item_id) FILTER (ratings IS NULL) AS items_without_totals,
        sum(held) FILTER (ratings > 0)::BIGINT AS held,
        sum(greatest(held, written)) FILTER (ratings > 0) AS written,
        avg(1 - with_text) AS textless,
        min(own_key) AS example,
            bool_and(abs(ratings / 1 - 1) <= 0.03 + 1e-9) AS sum_to_1,
            bool_and(abs(ratings / 100 - 1) <= 0.03 + 1e-9) AS sum_to_100,
        bool_or(abs(written - ratings) > 0.5 OR held > 2 * ratings) AS counts_differ
    FROM query_table(total_lists)
)

SELECT
    items_with_totals,
    items_without_totals,
    held,
    written,
    textless,
    textless > 0.6 AS is_unreadable
FROM _rfair_covered
WHERE CASE
    WHEN items_with_totals = 0
        THEN error(concat(
            'No list has totals. The reviews have keys such as "', example, '", and the totals such as "',
            (SELECT min(published.item_key) FROM query_table(total_rows) AS published),
            '". Check item_id, snapshot and review_count in both.'
        ))
    WHEN (sum_to_1 OR sum_to_100) AND counts_differ
        THEN error(format(
            'The totals of every item add up to about {0}, so they are shares, and hide how many ratings there are. '
            || 'Multiply each by that number, as in: share * rating_count / {0}. '
            || 'In a histogram: list_transform(shares, lambda share: share * rating_count / {0}).',
            CASE WHEN sum_to_1 THEN 1 ELSE 100 END
        ))
    ELSE TRUE
END;

-- One row: whether the lists look cut (is_cut), by either of two signs.
-- Lengths pile up at a page_length, which page_items of the item_count have, as when a scraper stops.
-- Or the reviews that are `held` fall short (is_short) of those that the items have `published`.
-- Totals make up for a cut, unless they are unreadable.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_cut_lists(held_sums, complete, coverage, has_totals) AS TABLE
WITH _rfair_piles AS (
    SELECT
        *,
        sum(item_count) OVER (ORDER BY length RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) - item_count AS beside,
        length >= 3 AND item_count >= greatest(5, sum(item_count) OVER () / 5, 5 * beside) AS is_page
    FROM query_table(held_sums)
),

_rfair_signs AS (
    SELECT
        arg_max(length, (item_count, length)) FILTER (is_page) AS page_length,
        max(item_count) FILTER (is_page)::BIGINT AS page_items,
        sum(item_count)::BIGINT AS item_count,
        sum(declared) AS declared,
        sum(published) AS published,
        sum(held) AS held
    FROM _rfair_piles
),

_rfair_without_totals AS (
    SELECT
        *,
        10 * published > 11 * held AS is_short,
        (page_length IS NOT NULL OR is_short) AND declared < item_count AND complete::BOOLEAN IS NOT TRUE AS is_cut,
        FALSE AS is_unreadable
    FROM _rfair_signs
),

_rfair_with_totals AS (
    SELECT
        FALSE AS is_cut,
        is_unreadable
    FROM query(CASE WHEN has_totals THEN 'FROM ' || coverage ELSE $$SELECT 0 AS items_with_totals, 0 AS items_without_totals, 0 AS held, 0e0 AS written, 0e0 AS textless, FALSE AS is_unreadable LIMIT 0$$ END)
)

SELECT * FROM query_table(CASE WHEN has_totals THEN '_rfair_with_totals' ELSE '_rfair_without_totals' END);

-- What top_k or top_items comes to: the last position that readers see, as text, or NULL for whole lists.
-- `usual` stands in where neither the option nor its `model` of attention is given. A model says by
-- itself how far readers go.
--
-- SELECT _rfair_cut_off(NULL, NULL, 7) AS usual, _rfair_cut_off(NULL, '1 / position', 7) AS modelled;
--
--   usual  modelled
--   7      NULL
CREATE OR REPLACE MACRO _rfair_cut_off(given, model, usual) AS
nullif(coalesce(given::VARCHAR, CASE WHEN model IS NULL THEN usual::VARCHAR END), 'all');

-- The depth of the lifts, as one row of top_k and top_items. Each is text that its option takes, or NULL
-- where it cannot apply. Raises if it leaves readers nothing to see.
-- With totals, it also counts the items that are left out for lack of them.
-- Stage: overall, inlined
CREATE OR REPLACE MACRO _rfair_cut_offs(positions, query_rows, queries, top_k, top_items, coverage, has_totals) AS TABLE
WITH _rfair_firsts AS (
    SELECT
        bool_or(held.is_observed) AS is_observed,
        min(CASE WHEN NOT held.is_observed THEN held.position END) AS first_review,
        (SELECT min(results.position) FROM query_table(query_rows) AS results) AS first_item
    FROM query_table(positions) AS held
),

_rfair_depths AS (
    SELECT
        CASE WHEN is_observed IS NOT TRUE THEN coalesce(try_cast(try_cast(top_k AS DOUBLE) AS BIGINT)::VARCHAR, 'all') END AS top_k,
        CASE WHEN queries IS NOT NULL THEN coalesce(try_cast(try_cast(top_items AS DOUBLE) AS BIGINT)::VARCHAR, 'all') END AS top_items
    FROM _rfair_firsts
    WHERE
        CASE WHEN first_review > try_cast(top_k AS DOUBLE) AND try_cast(top_k AS DOUBLE) >= 1 THEN error(concat('The first review is at position ', first_review::BIGINT, ', and top_k is ', top_k, ', so readers see none. Check the positions, or set top_k to a larger number or to ''all''.')) ELSE TRUE END
        AND CASE WHEN first_item > try_cast(top_items AS DOUBLE) AND try_cast(top_items AS DOUBLE) >= 1 THEN error(concat('The first item is at position ', first_item::BIGINT, ', and top_items is ', top_items, ', so readers see none. Check the positions, or set top_items to a larger number or to ''all''.')) ELSE TRUE END
),

_rfair_covered_depths AS (
    SELECT
        depths.*,
        covered.items_without_totals
    FROM _rfair_depths AS depths
    CROSS JOIN query(CASE WHEN has_totals THEN 'FROM ' || coverage ELSE $$SELECT 0 AS items_with_totals, 0 AS items_without_totals, 0 AS held, 0e0 AS written, 0e0 AS textless, FALSE AS is_unreadable LIMIT 0$$ END) AS covered
)

SELECT * FROM query_table(CASE WHEN has_totals THEN '_rfair_covered_depths' ELSE '_rfair_depths' END);

-- Each group's lift in each slice, less its lift in the baseline: the `effect`. A group that only one side has
-- keeps its row. The baseline is compared with itself too, as its own sums are needed.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_differences(sides) AS TABLE
WITH _rfair_baseline_sides AS (
    SELECT * FROM query_table(sides)
    WHERE is_baseline AND is_subject
),

_rfair_compared_slices AS (
    SELECT DISTINCT
        slice,
        is_baseline
    FROM query_table(sides)
),

_rfair_compared_groups AS (
    SELECT
        slices.slice,
        slices.is_baseline,
        earlier.group_by,
        earlier.query,
        earlier.reading,
        earlier.group_name,
        earlier.group_number
    FROM _rfair_baseline_sides AS earlier
    CROSS JOIN _rfair_compared_slices AS slices
    UNION
    SELECT
        slice,
        is_baseline,
        group_by,
        query,
        reading,
        group_name,
        group_number
    FROM query_table(sides)
    WHERE is_subject
)

SELECT
    compared.*,
    later.estimate,
    earlier.estimate AS baseline_estimate,
    later.family,
    later.baseline_family,
    later.s,
    earlier.s AS baseline_s,
    least(coalesce(later.reviews, 0), coalesce(earlier.reviews, 0)) AS reviews,
    later.exposure_lift,
    earlier.exposure_lift AS baseline_lift,
    later.exposure_lift - earlier.exposure_lift AS effect
FROM _rfair_compared_groups AS compared
LEFT JOIN query_table(sides) AS later USING (slice, group_number)
LEFT JOIN _rfair_baseline_sides AS earlier ON compared.group_number = earlier.group_number;

-- A row per review and grouping: group_1, group_2, … become group_by and group_name.
-- `groupings` names each of those columns, or skips it with NULL. `validated` is NULL once it has run.
-- Only the rarer spellings are looked up. Clean data has none, and then the join costs nothing.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_grouped_reviews(labelled_reviews, group_names, validated, groupings) AS TABLE
SELECT * FROM query(concat(
    'FROM (',
    coalesce(
        list_aggregate(list_transform(groupings, lambda each, number: CASE WHEN each IS NOT NULL THEN format(
        $$SELECT '{0}' AS group_by, coalesce(_rfair_name, group_{1}) AS group_name,
            COLUMNS(lambda name: NOT regexp_full_match(name, 'group_\d+|_rfair_(name|spelling)'))
        FROM {2} LEFT JOIN (
            SELECT spelling AS _rfair_spelling, group_name AS _rfair_name FROM {3}
            WHERE group_by = '{0}' AND spelling != group_name
        ) ON group_{1} = _rfair_spelling$$,
        replace(each, $$'$$, $$''$$), number, labelled_reviews, group_names
    ) END), 'string_agg', ' UNION ALL '),
        error('group_by is required: a column or an expression, or a list of them.')
    ),
    ')',
    ' WHERE (SELECT verified.is_valid FROM ' || validated || ' AS verified)'
));

-- The two sides of each comparison: `sign` is 1 for the slice, and −1 for the baseline. A comparison has the number
-- of the slice's estimate, and each `side` that of its own, so that the baseline is summed once for all slices.
-- Its twin within items has the negative number, and sides of its own.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_halves(differences) AS TABLE
SELECT
    estimate * kinds.kind AS comparison,
    signs.sign,
    CASE WHEN signs.sign > 0 THEN estimate ELSE baseline_estimate END AS own_estimate,
    CASE WHEN kinds.kind > 0 THEN own_estimate ELSE 2 * comparison + (signs.sign > 0)::INTEGER END AS side
FROM query_table(differences)
CROSS JOIN (VALUES (1), (-1)) AS kinds (kind)
CROSS JOIN (VALUES (1), (-1)) AS signs (sign)
WHERE effect IS NOT NULL AND NOT is_baseline;

-- Each group's lift, beside its sums from _rfair_query_sums. s is its expected share, and `expected`
-- the attention that a blind order would give it. `estimate` numbers the rows, and `family` the sets
-- of groups that share out the same attention. The two groups of a family of two are mirror images, and
-- share one `test`. Bursts bear only on an estimate that `is_concentrated` in a few items.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lifts(query_sums) AS TABLE
-- In each list, the groups' o add up to t, and so do their e.
WITH _rfair_totals AS (
    SELECT
        dense_rank() OVER (ORDER BY group_by, slice, query, reading)::INTEGER AS family,
        row_number() OVER (ORDER BY group_by, slice, query, reading, group_name)::INTEGER AS estimate,
        *,
        coalesce(
            (be) / nullif(sum(be) OVER one_family, 0), (e) / nullif(sum(e) OVER one_family, 0)
        ) AS s,
        sum(k) OVER one_family AS n,
        sum(wo) OVER one_family AS wt,
        sum(aa) OVER one_family AS all_aa
    FROM query_table(query_sums)
    WHERE     CASE WHEN starts_with(group_name, 'not labelled past position ') AND TRUE THEN error(concat('The group ', group_by, ' has labels for the first ', group_name[28:], ' reviews of each item only. Lifts and flat metrics count every review: infer it again without top_k (--infer-top-k). For the item and query levels, pass top_k := ', group_name[28:], '.')) ELSE TRUE END
    WINDOW one_family AS (PARTITION BY group_by, slice, query, reading)
)

SELECT
    *,
    CASE
        WHEN count(DISTINCT group_name) OVER one_view = 2 THEN -min(family) OVER one_view ELSE estimate
    END AS test,
    is_subject AND (within_lists * within_lists < (10 - 1e-9) * within_lists2) AS is_concentrated,
    k::BIGINT AS reviews,
    round(item_parts)::BIGINT AS items,
    k / n AS review_share,
    s * wt AS expected,
    (wo) / nullif(wt, 0) AS exposure_share,
    (wo) / nullif(expected, 0) AS exposure_lift,
    (wo) / nullif(we, 0) AS review_lift,
    (we) / nullif(expected, 0) AS item_lift
FROM _rfair_totals
WINDOW one_view AS (PARTITION BY group_by, slice, query);

-- The reviews that `compare` cannot tell apart: those of one group, item and reviewer on one side.
-- `within_due` is what they are due from the order of reviews alone. Hidden reviews have one row for a list and
-- group, with the sums of one of them, and it stands for so many `times` as many reviewers.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_like_reviews(weighted_reviews, cells) AS TABLE
SELECT
    family,
    estimate AS own_estimate,
    item_id,
    reviewer,
    1e0 AS times,
    count(*) AS n,
    sum(own) AS own,
    sum(a) AS a,
    sum(got) AS got,
    sum(weight * mean) AS within_due
FROM query_table(weighted_reviews)
GROUP BY family, estimate, item_id, reviewer
UNION ALL
SELECT
    family,
    estimate AS own_estimate,
    item_id,
    -row_number() OVER () AS reviewer,
    hidden AS times,
    1 AS n,
    -exposure_lift * due AS own,
    -due AS a,
    0 AS got,
    weight * mean AS within_due
FROM query_table(cells)
WHERE hidden > 0;

-- A row per list, with its length n, its attention t, and the second and third central moments of
-- its reviews' attention. `part` is 1 over the number of lists that its item has in the slice.
-- With totals, it has a row for each reading, in which n counts more than the reviews that are `held`.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_lists(exposed_ranking, lengths, slices, hidden_reviews, has_totals, top_k) AS TABLE
WITH _rfair_powers AS (
    SELECT
        item_id,
        snapshot,
        sum(exposure) AS exposure,
        sum(exposure * exposure) AS squares,
        sum(exposure * exposure * exposure) AS cubes
    FROM query_table(exposed_ranking)
    -- The others get no attention.
    WHERE top_k IS NULL OR observed IS NOT NULL OR least(tie_first, position) <= try_cast(top_k AS DOUBLE)
    GROUP BY item_id, snapshot
),

_rfair_held_lengths AS (
    SELECT
        *,
        0 AS reading,
        0 AS hidden
    FROM query_table(lengths)
),

_rfair_read_lengths AS (
    SELECT
        item_id,
        snapshot,
        length,
        reading,
        sum(hidden) AS hidden
    FROM query_table(lengths)
    INNER JOIN query(CASE WHEN has_totals THEN 'FROM ' || hidden_reviews ELSE $$SELECT 0 AS reading, NULL AS item_id, NULL AS snapshot, 0e0 AS hidden, FALSE AS is_reported, FALSE AS is_on_top, '' AS group_by, '' AS group_name LIMIT 0$$ END) USING (item_id, snapshot)
    GROUP BY ALL
),

_rfair_moments AS (
    SELECT
        reading,
        item_id,
        snapshot,
        length AS held,
        length::DOUBLE + hidden AS n,
        coalesce(exposure, 0) AS t,
        t / n AS mean,
        coalesce(squares, 0) / n AS mean_square,
        coalesce(cubes, 0) / n AS mean_cube,
        -- Level attention has no variance, whatever the rounding says.
        mean_square - mean * mean > 1e-13 * mean_square AS varies
    FROM query_table(CASE WHEN has_totals THEN '_rfair_read_lengths' ELSE '_rfair_held_lengths' END)
    LEFT JOIN _rfair_powers USING (item_id, snapshot)
)

SELECT
    slice,
    reading,
    item_id,
    snapshot,
    CASE WHEN regexp_matches(typeof(item_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((item_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (item_id)::VARCHAR END AS item_key,
    1 / count(*) OVER (PARTITION BY item_id, slice, reading) AS part,
    held,
    n,
    t,
    CASE WHEN varies THEN mean_square - mean * mean ELSE 0 END AS mu2,
    CASE WHEN varies THEN mean_cube - 3 * mean * mean_square + 2 * mean ** 3 ELSE 0 END AS mu3
FROM _rfair_moments
LEFT JOIN query_table(slices) USING (item_id, snapshot);

-- The positions that reviews hold, so that each use of the attention need not scan them again.
-- `is_observed` says whether their exposure is.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_positions(ranked_reviews) AS TABLE
-- The list tells the planner that they are few, so that a join hashes them and not the reviews.
SELECT
    unnest(list(position)) AS position,
    bool_or(is_observed) AS is_observed
FROM (
    SELECT DISTINCT
        position,
        observed IS NOT NULL AS is_observed
    FROM query_table(ranked_reviews)
);

-- Sums over a query's lists, per group.
--
-- In a list of n reviews, k of them the group's, with the weights w and b (blind):
--   t = the list's attention      o = the group's      e = k·t / n, its share under a shuffle
--   spread, skew = the second and third central moments of o under that shuffle
--   within_lists2 = the sum over items of the square of their w²·spread
--   a = w·x − b·t / n, what a review with attention x gets beyond its due
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_query_sums(counted_rows, lists, weights) AS TABLE
-- Snapshots can repeat an item in a group, and it counts once.
WITH _rfair_copies AS (
    SELECT
        cells.slice,
        cells.group_by,
        reading,
        item_id,
        cells.group_name,
        count(*) AS list_count,
        count(CASE WHEN cells.reviews > 0 THEN 1 END) AS shown_lists,
        sum(CASE WHEN whole.n - 1 > 0 THEN (cells.written::DOUBLE * (whole.n - cells.written::DOUBLE)) / (whole.n - 1) ELSE 0 END * whole.mu2) AS item_spread
    FROM query_table(counted_rows) AS cells
    INNER JOIN query_table(lists) AS whole USING (reading, item_id, snapshot)
    WHERE whole.part < 1
    GROUP BY ALL
),

_rfair_shuffled AS (
    SELECT
        cells.*,
        weighed.* EXCLUDE (slice, reading, item_id, snapshot),
        1 / coalesce(copies.list_count, 1) AS item_part,
        CASE WHEN weighed.visits > 0 AND cells.reviews > 0 THEN 1 / coalesce(copies.shown_lists, 1) END AS shown_part,
        cells.written::DOUBLE AS k,
        cells.exposure AS o,
        weighed.weight AS w,
        weighed.t / weighed.n AS mean,
        k / weighed.n * weighed.t AS e,
        CASE WHEN weighed.n - 1 > 0 THEN (k * (weighed.n - k)) / (weighed.n - 1) ELSE 0 END AS mixing,
        mixing * weighed.mu2 AS spread,
        coalesce(copies.item_spread, spread) AS item_spread,
        CASE WHEN weighed.n - 2 > 0 THEN (mixing * (weighed.n - 2 * k)) / (weighed.n - 2) ELSE 0 END * weighed.mu3 AS skew
    FROM query_table(counted_rows) AS cells
    LEFT JOIN _rfair_copies AS copies
        ON cells.slice IS NOT DISTINCT FROM copies.slice AND cells.group_by IS NOT DISTINCT FROM copies.group_by AND cells.reading IS NOT DISTINCT FROM copies.reading AND cells.item_id IS NOT DISTINCT FROM copies.item_id AND cells.group_name IS NOT DISTINCT FROM copies.group_name
    INNER JOIN query_table(weights) AS weighed
        ON cells.reading = weighed.reading AND cells.item_id = weighed.item_id AND cells.snapshot = weighed.snapshot
)

SELECT
    slice,
    group_by,
    query,
    reading,
    group_name,
    is_subject,
    sum(k) AS k,
    sum(item_part) AS item_parts,
    sum(shown_part) AS shown_parts,
        sum(CASE WHEN visits > 0 THEN part * by_position * exp_avg END) AS exp_avg_sum,
        sum(CASE WHEN exp_avg IS NOT NULL THEN part * visits END) AS exp_avg_items,
        sum(CASE WHEN visits > 0 THEN part * by_position * exp_ratio END) AS exp_ratio_sum,
        sum(CASE WHEN exp_ratio IS NOT NULL THEN part * visits END) AS exp_ratio_items,
        sum(CASE WHEN visits > 0 THEN part * by_position * treat_ratio END) AS treat_ratio_sum,
        sum(CASE WHEN treat_ratio IS NOT NULL THEN part * visits END) AS treat_ratio_items,
        sum(CASE WHEN visits > 0 THEN part * by_position * wre END) AS wre_sum,
        sum(CASE WHEN wre IS NOT NULL THEN part * visits END) AS wre_items,
        fsum(w * o) AS wo,
        fsum(w * e) AS we,
        fsum(e) AS e,
        fsum(e * e) AS ee,
        fsum(e * t) AS et,
        fsum(e * e * e) AS eee,
        fsum(e * e * t) AS eet,
        fsum(e * t * t) AS ett,
        fsum(k * k) AS kk,
        fsum(k * n) AS kn,
    fsum(k * due) AS be,
    sum(w * w * exposure_squared - 2 * w * due * o + k * due * due) AS aa,
    sum((w * o - k * due) * due) AS a_due,
    sum(k * due * due) AS due_due,
    sum(k * (w * mean - due) * (w * mean - due)) AS between_lists,
    sum(w * w * spread) AS within_lists,
    sum(w * w * spread * w * w * item_spread) AS within_lists2,
    sum(e * spread) AS e_spread,
    sum(t * spread) AS t_spread,
    sum(spread) AS spread,
    sum(skew) AS skew
FROM _rfair_shuffled
GROUP BY slice, group_by, query, reading, group_name, is_subject;

-- For each comparison, the sums of 1 and of h·h over the pairs of a reviewer's units, as _rfair_clustered takes them.
-- A unit is one reviewer's reviews of one item, on both sides. Its h is its share of members less a centre: the
-- baseline's s, moved towards the slice's by the unit's share of `later` reviews. So only members need a row per group.
-- A slice's sums are the baseline's, plus those of its own reviewers on both sides, less theirs in the baseline alone.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_reviewer_pairs(like_reviews, sides, differences, compared_sides) AS TABLE
WITH _rfair_own_reviews AS MATERIALIZED (
    SELECT
        lifted.family,
        nullif(lifted.baseline_family, lifted.family) AS baseline_family,
        lifted.group_number,
        reviews.reviewer,
        reviews.item_id,
        reviews.n,
        CASE WHEN lifted.is_baseline THEN 0 ELSE reviews.n END AS later
    FROM query_table(like_reviews) AS reviews
    LEFT JOIN query_table(sides) AS lifted ON reviews.own_estimate = lifted.estimate
),

_rfair_authors AS (
    SELECT DISTINCT
        family,
        baseline_family,
        reviewer
    FROM _rfair_own_reviews
),

_rfair_paired_reviews AS MATERIALIZED (
    SELECT
        *,
        1 AS times
    FROM _rfair_own_reviews
    UNION ALL
    SELECT
        earlier.* REPLACE (authors.family AS family),
        unnest([1, -1]) AS times
    FROM _rfair_authors AS authors
    INNER JOIN _rfair_own_reviews AS earlier
        ON authors.baseline_family = earlier.family AND authors.reviewer = earlier.reviewer
),

-- `others` are the reviewer's other units.
_rfair_paired_units AS MATERIALIZED (
    SELECT
        family,
        times,
        reviewer,
        item_id,
        sum(n) AS size,
        sum(later) / size AS later_share,
        count(*) OVER one_reviewer - 1 AS others,
        sum(later_share) OVER one_reviewer - later_share AS others_later
    FROM _rfair_paired_reviews
    GROUP BY family, times, reviewer, item_id
    WINDOW one_reviewer AS (PARTITION BY family, times, reviewer)
    QUALIFY others > 0
),

_rfair_unit_pairs AS MATERIALIZED (
    SELECT
        family,
        sum(times * others) AS pairs,
        fsum(later_share * others) AS later_any,
        fsum(later_share * others_later) AS later_later
    FROM _rfair_paired_units
    GROUP BY family
),

_rfair_member_units AS (
    SELECT
        family,
        times,
        reviews.group_number,
        reviewer,
        sum(reviews.n / units.size) AS share,
        max(units.others) AS others,
        max(units.others_later) AS others_later
    FROM _rfair_paired_reviews AS reviews
    INNER JOIN _rfair_paired_units AS units USING (family, times, reviewer, item_id)
    GROUP BY family, times, reviews.group_number, reviewer, item_id
),

_rfair_member_pairs AS MATERIALIZED (
    SELECT
        family,
        group_number,
        fsum(times * COLUMNS('^member_'))
    FROM (
        SELECT
            family,
            times,
            group_number,
            sum(share) ** 2 - sum(share * share) AS member_member,
            sum(share * others) AS member_any,
            sum(share * others_later) AS member_later
        FROM _rfair_member_units
        GROUP BY family, times, group_number, reviewer
    )
    GROUP BY family, group_number
),

_rfair_centres AS (
    SELECT
        half.comparison,
        compared.group_number,
        unnest([compared.family, compared.baseline_family]) AS family,
        max(half.s) FILTER (half.sign < 0) AS base,
        sum(half.sign * half.s) AS step
    FROM query_table(compared_sides) AS half
    INNER JOIN query_table(differences) AS compared ON abs(half.comparison) = compared.estimate
    GROUP BY half.comparison, compared.group_number, compared.family, compared.baseline_family
)

SELECT
    comparison AS estimate,
    sum(units.pairs) AS pairs,
    fsum(
        coalesce(member_member - 2 * (base * member_any + step * member_later), 0)
        + base * base * units.pairs + 2 * base * step * later_any + step * step * later_later
    ) AS pairs_h
FROM _rfair_centres
INNER JOIN _rfair_unit_pairs AS units USING (family)
LEFT JOIN _rfair_member_pairs USING (family, group_number)
GROUP BY comparison;

-- Each item in each family: its reviews, the attention that they get, and whether the order matters in it.
-- Within items, only the order of its reviews can.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_side_items(cells, lifts) AS TABLE
SELECT
    cell.family,
    cell.item_id,
    sum(cell.written) AS reviews,
    sum(cell.weight * cell.exposure) AS got,
    bool_or(cell.weight * cell.mu2 > 0) AS is_ordered_within,
    is_ordered_within OR sum(cell.written * (cell.weight * cell.mean - cell.due) ** 2) > 1e-24 * max(lifted.all_aa)
        AS is_ordered
FROM query_table(cells) AS cell
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY cell.family, cell.item_id;

-- The lifts, each with the family that it is compared with, and a number for its group that all slices share.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_sides(lifts, baseline) AS TABLE
SELECT
    *,
    slice = coalesce(CASE WHEN regexp_matches(typeof(baseline), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((baseline)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (baseline)::VARCHAR END, 'unknown') AS is_baseline,
    max(CASE WHEN is_baseline THEN family END) OVER (PARTITION BY group_by, query, reading) AS baseline_family,
    dense_rank() OVER (ORDER BY group_by, query, reading, group_name)::INTEGER AS group_number
FROM query_table(lifts);

-- The slice of each list: item_id, snapshot, slice. Without slice_by, it has no rows.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_slices(ranked_reviews, is_sliced) AS TABLE
WITH _rfair_values AS (
    SELECT DISTINCT
        COLUMNS('^(item_id|snapshot|rfair_snapshot[_:]1)$'),
        slice_by
    FROM query_table(ranked_reviews)
    WHERE is_sliced
)

SELECT
    * EXCLUDE (slice_by),
    min(coalesce(CASE WHEN regexp_matches(typeof(slice_by), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((slice_by)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (slice_by)::VARCHAR END, 'unknown')) AS slice
FROM _rfair_values
GROUP BY ALL
HAVING CASE
    WHEN count(DISTINCT coalesce(CASE WHEN regexp_matches(typeof(slice_by), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((slice_by)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (slice_by)::VARCHAR END, 'unknown')) = 1 THEN TRUE
    ELSE error(concat(
        'slice_by varies within a list: item ', item_id, ' has both ', slice, ' and ',
        max(coalesce(CASE WHEN regexp_matches(typeof(slice_by), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((slice_by)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (slice_by)::VARCHAR END, 'unknown')), '. A slice holds whole lists. If an item has a list for each value, ',
        'pass it as snapshot too. If it describes reviews, make it a group_by.'
    ))
END;

-- The variance of each difference in the two-sample t-test on the snapshots' own lifts, which feels a shock
-- that all items share. It takes five snapshots in all.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_snapshot_variances(compared_cells, halves) AS TABLE
WITH _rfair_snapshot_lifts AS (
    SELECT
        side,
        fsum(weight * exposure) / fsum(written * due) AS lift
    FROM query_table(compared_cells)
    GROUP BY side, snapshot
    HAVING sum(due) > 0
),

_rfair_side_spreads AS (
    SELECT
        side,
        count(*) AS snapshots,
        count(*) * var_pop(lift) AS squares
    FROM _rfair_snapshot_lifts
    GROUP BY side
)

SELECT
    comparison AS estimate,
    sum(squares) / (sum(snapshots) - 2) * sum(1 / snapshots) AS variance,
    sum(snapshots)::DOUBLE - 2 AS df
FROM _rfair_side_spreads
INNER JOIN query_table(halves) USING (side)
GROUP BY comparison
HAVING sum(snapshots) >= 5;

-- For each comparison, the items of both sides, and those that _rfair_clustered calls telling.
-- A slice's counts are the baseline's, and what its own items change in them.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_telling_items(compared_items, side_items, sides, differences) AS TABLE
WITH _rfair_families AS (
    SELECT DISTINCT
        family,
        baseline_family
    FROM query_table(sides)
),

_rfair_based_items AS MATERIALIZED (
    SELECT
        whole.*,
        nullif(families.baseline_family, family) AS baseline_family
    FROM query_table(side_items) AS whole
    LEFT JOIN _rfair_families AS families USING (family)
),

_rfair_paired_items AS MATERIALIZED (
    SELECT
        later.family,
        later.baseline_family,
        later.item_id,
        coalesce(earlier.reviews, 0) AS base_reviews,
        later.reviews + base_reviews AS reviews,
        earlier.is_ordered IS TRUE AS was_ordered,
        later.is_ordered OR was_ordered AS is_ordered,
        later.is_ordered_within OR earlier.is_ordered_within IS TRUE AS is_ordered_within
    FROM _rfair_based_items AS later
    LEFT JOIN query_table(side_items) AS earlier
        ON later.baseline_family = earlier.family AND later.item_id = earlier.item_id
),

_rfair_item_changes AS MATERIALIZED (
    SELECT
        family,
        count(*) FILTER (base_reviews = 0) AS items,
        count(*) FILTER (is_ordered AND NOT was_ordered) AS ordered_items
    FROM _rfair_paired_items
    GROUP BY family
),

_rfair_held_items AS MATERIALIZED (
    SELECT
        own.family,
        own.item_id,
        lifted.group_number,
        own.members
    FROM query_table(compared_items) AS own
    LEFT JOIN query_table(sides) AS lifted USING (estimate)
    WHERE own.side > 0
),

_rfair_member_items AS MATERIALIZED (
    SELECT
        family,
        item_id,
        group_number,
        sum(held.members) AS members,
        sum(held.base_members) AS base_members
    FROM (
        SELECT * FROM _rfair_held_items
        UNION ALL BY NAME
        SELECT
            earlier.* REPLACE (later.family AS family),
            earlier.members AS base_members
        FROM _rfair_paired_items AS later
        INNER JOIN _rfair_held_items AS earlier
            ON later.baseline_family = earlier.family AND later.item_id = earlier.item_id
    ) AS held
    GROUP BY family, item_id, group_number
),

_rfair_member_changes AS MATERIALIZED (
    SELECT
        family,
        group_number,
        count(*) FILTER (is_ordered) - count(base_members) FILTER (was_ordered) AS with_members,
        count(*) FILTER (is_ordered AND members = reviews)
        - count(*) FILTER (was_ordered AND base_members = base_reviews) AS pure_items
    FROM _rfair_member_items
    LEFT JOIN _rfair_paired_items USING (family, item_id)
    GROUP BY family, group_number
),

-- Within items, each has a member on both sides.
_rfair_telling_within AS (
    SELECT
        own.estimate,
        count(*) FILTER (whole.is_ordered_within AND held.members < whole.reviews) AS telling_items
    FROM query_table(compared_items) AS own
    LEFT JOIN query_table(sides) AS lifted USING (estimate)
    LEFT JOIN _rfair_paired_items AS whole ON own.family = whole.family AND own.item_id = whole.item_id
    LEFT JOIN _rfair_member_items AS held
        ON own.family = held.family AND own.item_id = held.item_id AND lifted.group_number = held.group_number
    WHERE own.side < 0 AND NOT lifted.is_baseline
    GROUP BY own.estimate
)

SELECT
    unnest([compared.estimate, -compared.estimate]) AS estimate,
    later.items + earlier.items AS items,
    unnest([least(
        held.with_members + base_held.with_members,
        later.ordered_items + earlier.ordered_items - held.pure_items - base_held.pure_items
    ), inside.telling_items]) AS telling_items
FROM query_table(differences) AS compared
INNER JOIN _rfair_item_changes AS later ON compared.family = later.family
INNER JOIN _rfair_item_changes AS earlier ON compared.baseline_family = earlier.family
INNER JOIN _rfair_member_changes AS held ON compared.family = held.family AND compared.group_number = held.group_number
INNER JOIN _rfair_member_changes AS base_held
    ON compared.baseline_family = base_held.family AND compared.group_number = base_held.group_number
LEFT JOIN _rfair_telling_within AS inside ON compared.estimate = inside.estimate;

-- Each list with the reviews that are `held`, the sum of its totals (`ratings`), how many are `written` reviews, and
-- their share, `with_text`. The last three are NULL for a list without totals, or without a count if others have one.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_total_lists(total_rows, lengths) AS TABLE
WITH _rfair_list_totals AS (
    SELECT
        item_key,
        snapshot_key,
        fsum(total) AS ratings,
        CASE WHEN sum(count(review_count)) OVER () = 0 THEN floor(ratings + 0.5) ELSE max(review_count) END AS written
    FROM query_table(total_rows)
    GROUP BY item_key, snapshot_key
    HAVING CASE WHEN min(review_count) < max(review_count) THEN error(concat('The totals of item ', item_key, ' differ in their review_count.')) ELSE TRUE END
    QUALIFY ratings > 0 AND written IS NOT NULL
),

_rfair_keyed_lists AS (
    SELECT
        item_id,
        snapshot,
        length AS held,
        CASE WHEN regexp_matches(typeof(item_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((item_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (item_id)::VARCHAR END AS own_key,
        CASE WHEN regexp_matches(typeof(snapshot), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((snapshot)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (snapshot)::VARCHAR END AS own_snapshot
    FROM query_table(lengths)
)

SELECT
    lists.* EXCLUDE (own_snapshot),
    published.*,
    CASE WHEN ratings > written + 0.5 THEN written / ratings WHEN ratings > 0 THEN 1 END AS with_text
FROM _rfair_keyed_lists AS lists
LEFT JOIN _rfair_list_totals AS published
    ON lists.own_key = published.item_key AND lists.own_snapshot = coalesce(published.snapshot_key, lists.own_snapshot);

-- Under a query, all the attention that each list was observed to get. Otherwise it has no rows.
-- The query says how often an item is found, so exposure must not say it again.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_traffic(ranked_reviews, scales_exposure) AS TABLE
SELECT
    item_id,
    snapshot,
    sum(observed) AS observed
FROM query_table(ranked_reviews)
WHERE scales_exposure AND observed > 0
GROUP BY item_id, snapshot;

-- The variance of each difference with viewers as clusters, as a few who read much can make a gap. `rfair_viewers`
-- lists the viewer of each impression of a review. Without it, this has no rows.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_viewer_variances(exposed_reviews, compared_cells, compared_sides) AS TABLE
WITH _rfair_viewings AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        rfair_viewers::VARCHAR[] AS viewers,
        unnest(viewers) AS viewer,
        exposure / len(viewers) AS x
    FROM query_table(exposed_reviews)
    WHERE rfair_viewers IS NOT NULL AND observed > 0
),

_rfair_viewer_sums AS (
    SELECT
        cell.side,
        seen.viewer,
        fsum(seen.x * cell.weight * (seen.group_name = cell.group_name)::DOUBLE) AS got,
        fsum(seen.x * cell.due / cell.mean * cell.written / cell.n) AS due
    FROM _rfair_viewings AS seen
    INNER JOIN query_table(compared_cells) AS cell USING (group_by, item_id, snapshot)
    GROUP BY cell.side, seen.viewer
),

-- What each lift changes by if the viewer is left out.
_rfair_viewer_pulls AS (
    SELECT
        half.comparison,
        sum(CASE
            WHEN half.expected - own.due > 1e-9 * half.expected
                THEN half.sign * (own.got - half.lift * own.due) / (half.expected - own.due)
            ELSE 0
        END) ** 2 AS square
    FROM _rfair_viewer_sums AS own
    INNER JOIN query_table(compared_sides) AS half USING (side)
    GROUP BY half.comparison, own.viewer
)

SELECT
    comparison AS estimate,
    sum(square) AS variance,
    greatest(2, least(1e6, CASE WHEN sum(square * square) > 0 THEN (3 * variance * variance) / (sum(square * square)) ELSE 0 END)) AS df
FROM _rfair_viewer_pulls
GROUP BY comparison;

-- The rows of `exposed_reviews` under each query. A review gets `got` and is `due`, and a is the difference.
-- Its share of the error in the lift of a group is ψ = (own if it is a member − lift·s·a) / expected.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_weighted_reviews(exposed_reviews, cells) AS TABLE
SELECT
    reviews.*,
    cell.family,
    cell.estimate,
    cell.weight,
    cell.mean,
    cell.due,
    cell.weight * reviews.exposure AS got,
    got - cell.due AS a,
    got - cell.exposure_lift * cell.due AS own
FROM query_table(exposed_reviews) AS reviews
INNER JOIN query_table(cells) AS cell USING (group_by, item_id, snapshot, group_name);

-- The rows of `lists` under each query, with the attention that the item gets (`weight`), what a
-- blind order of items would give it (`blind`), and the number of searches that show it (`visits`).
-- `by_position` is its weight if ties are not shared, as in the paper's measures.
-- `due` is the attention that a blind order would give each of its reviews.
-- `query` is NULL for a pooled log, and where there is no query and all items count the same.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_weights(lists, query_rows, attention_sums, queries, top_items, pooled) AS TABLE
WITH _rfair_returned AS NOT MATERIALIZED (
    SELECT
        reviewed.*,
        results.query,
        results.runs * results.weight AS weight,
        results.runs * results.by_position AS by_position,
        results.runs * CASE WHEN sums.t > 0 THEN (sums.vt) / (sums.t) ELSE 0 END AS blind,
        results.runs * results.shown::INTEGER AS visits
    FROM query_table(lists) AS reviewed
    INNER JOIN query_table(query_rows) AS results ON reviewed.item_key = results.item_key
    LEFT JOIN query_table(attention_sums) AS sums
        ON results.query = sums.query AND reviewed.slice IS NOT DISTINCT FROM sums.slice AND reviewed.reading IS NOT DISTINCT FROM sums.reading
),

_rfair_weighted_lists AS (
    SELECT * FROM _rfair_returned
    WHERE NOT pooled
    UNION ALL
    SELECT
        * EXCLUDE (query, weight, by_position, blind, visits),
        NULL AS query,
        fsum(weight) AS weight,
        fsum(by_position) AS by_position,
        fsum(blind) AS blind,
        sum(visits) AS visits
    FROM _rfair_returned
    WHERE pooled
    GROUP BY ALL
    UNION ALL
    SELECT
        *,
        NULL AS query,
        1 AS weight,
        1 AS by_position,
        1 AS blind,
        1 AS visits
    FROM query_table(lists)
    WHERE CASE
        WHEN queries IS NOT NULL THEN FALSE
        WHEN top_items IS NULL THEN TRUE
        ELSE error('top_items cuts the items of a query, and there is no query. Give one, or leave top_items out.')
    END
)

SELECT
    *,
    blind * (t / n) AS due
FROM _rfair_weighted_lists;

-- Each reviewer's sums, the same for every lead: all_a, all_reviews, and all_shares, which counts their units.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_author_terms(combined_reviews, numbered_lists, units) AS TABLE
WITH _rfair_author_reviews AS NOT MATERIALIZED (
    SELECT
        reviews.reviewer,
        reviews.x,
        lists.mean
    FROM query_table(combined_reviews) AS reviews
    LEFT JOIN query_table(numbered_lists) AS lists USING (list)
),

_rfair_author_copies AS (
    SELECT
        reviewer,
        sum(reviews - share) AS copies
    FROM query_table(units)
    WHERE family = 1
    GROUP BY reviewer
)

SELECT
    reviewer,
    sum(x - mean) AS all_a,
    count(*)::DOUBLE AS all_reviews,
    all_reviews - coalesce(max(copies), 0) AS all_shares
FROM _rfair_author_reviews
LEFT JOIN _rfair_author_copies USING (reviewer)
GROUP BY reviewer;

-- The variance and skewness of each group's exposure if membership were a coin's toss for each
-- reviewer, whose reviews stand at like positions, and for each list as far as lists are alike in it.
-- h is a review's membership, 1 or 0, less s. A pair is two reviews of one list, or of one reviewer.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_cluster_randomisation_test(lifts, item_power_sums, reviewer_powers) AS TABLE
WITH _rfair_pair_sums AS (
    SELECT
        lifted.*,
        (lifted.k - 2 * lifted.s * lifted.k + lifted.s * lifted.s * sum(lifted.k) OVER one_family) AS hh,
        (lifted.kk - 2 * lifted.s * lifted.kn + lifted.s * lifted.s * sum(lifted.kn) OVER one_family) - hh AS list_pairs_h,
        sum(lifted.kn) OVER one_family - lifted.n AS list_pairs,
        sum(items.a2) OVER one_family AS item_a2,
        sum(lifted.between_lists) OVER one_family AS list_a2,
        sum(reviewers.a2) OVER one_family AS reviewer_a2,
        sum(reviewers.a3) OVER one_family AS reviewer_a3,
        (reviewers.own_a2 - 2 * lifted.s * reviewers.a2 + lifted.s * lifted.s * sum(reviewers.a2) OVER one_family)
        - (lifted.aa - 2 * lifted.s * lifted.aa + lifted.s * lifted.s * sum(lifted.aa) OVER one_family) AS pairs_ah,
        reviewer_a2 - sum(lifted.aa) OVER one_family AS pairs_a,
        (reviewers.own_reviews2 - 2 * lifted.s * reviewers.reviews2 + lifted.s * lifted.s * sum(reviewers.reviews2) OVER one_family) - hh AS pairs_h,
        sum(reviewers.reviews2) OVER one_family - lifted.n AS pairs
    FROM query_table(lifts) AS lifted
    INNER JOIN query_table(item_power_sums) AS items USING (estimate)
    INNER JOIN query_table(reviewer_powers) AS reviewers USING (estimate)
    WINDOW one_family AS (PARTITION BY lifted.family)
),

_rfair_variances AS (
    SELECT
        *,
        sqrt(greatest(0, s * (1 - s) * reviewer_a2 ** 3)) AS scale,
        least(hh / n, greatest(0, CASE WHEN list_pairs > 0 THEN (list_pairs_h) / (list_pairs) ELSE 0 END)) AS shared,
        within_lists + shared * item_a2 + (hh / n - shared) * list_a2
        + greatest(0, pairs_ah, CASE WHEN pairs > 0 THEN (pairs_a * pairs_h) / (pairs) ELSE 0 END) AS variance
    FROM _rfair_pair_sums
)

SELECT
    estimate,
    CASE WHEN s > 0 AND s < 1 AND variance > 1e-20 * expected * expected THEN variance ELSE 0 END AS variance,
    CASE WHEN scale > 0 THEN ((1 - 2 * s) * reviewer_a3) / (scale) ELSE 0 END AS skewness
FROM _rfair_variances;

-- The ranked reviews with level_1, level_2, …, which is 0 for a rare value, and with their `combination`.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_coded_reviews(ranked_reviews, levels, attributes) AS TABLE
SELECT * FROM query(concat(
    'SELECT *, hash(', list_aggregate(list_transform(attributes, lambda each, number: 'level_' || number), 'string_agg', ', '), ') AS combination, [', list_aggregate(list_transform(attributes, lambda each, number: 'level_' || number), 'string_agg', ', '), '] AS own_levels',
    ' FROM (SELECT reviews.*', list_aggregate(list_transform(attributes, lambda each, number: format(
        $$, coalesce(named_{0}.level, 32 * {0} + 1 + CASE WHEN cut_{0}.is_cut THEN
                (CASE WHEN typeof(attribute_{0}) SIMILAR TO 'U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*|DATE|TIME[A-Z_ ]*' THEN CASE
        WHEN typeof(attribute_{0}) = 'TIME' THEN epoch(try_cast(attribute_{0} AS TIME))
        WHEN typeof(attribute_{0}) SIMILAR TO 'DATE|TIMESTAMP[A-Z_ ]*|VARCHAR' THEN epoch(try_cast(attribute_{0} AS TIMESTAMP))
        ELSE try_cast(attribute_{0} AS DOUBLE)
    END END > cut_{0}.high_1 IS TRUE)::INTEGER +
                (CASE WHEN typeof(attribute_{0}) SIMILAR TO 'U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*|DATE|TIME[A-Z_ ]*' THEN CASE
        WHEN typeof(attribute_{0}) = 'TIME' THEN epoch(try_cast(attribute_{0} AS TIME))
        WHEN typeof(attribute_{0}) SIMILAR TO 'DATE|TIMESTAMP[A-Z_ ]*|VARCHAR' THEN epoch(try_cast(attribute_{0} AS TIMESTAMP))
        ELSE try_cast(attribute_{0} AS DOUBLE)
    END END > cut_{0}.high_2 IS TRUE)::INTEGER +
                (CASE WHEN typeof(attribute_{0}) SIMILAR TO 'U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*|DATE|TIME[A-Z_ ]*' THEN CASE
        WHEN typeof(attribute_{0}) = 'TIME' THEN epoch(try_cast(attribute_{0} AS TIME))
        WHEN typeof(attribute_{0}) SIMILAR TO 'DATE|TIMESTAMP[A-Z_ ]*|VARCHAR' THEN epoch(try_cast(attribute_{0} AS TIMESTAMP))
        ELSE try_cast(attribute_{0} AS DOUBLE)
    END END > cut_{0}.high_3 IS TRUE)::INTEGER
        END, 0) AS level_{0}$$, number
    )), 'string_agg', ''),
    ' FROM ', ranked_reviews, ' AS reviews', list_aggregate(list_transform(attributes, lambda each, number: format(
        $$ LEFT JOIN (SELECT level, unnest(fingerprints) AS fingerprint FROM {1} WHERE attribute_number = {0}) AS named_{0}
            ON named_{0}.fingerprint = CASE
        WHEN regexp_full_match(typeof(attribute_{0}), 'U?(TINYINT|SMALLINT|INTEGER|BIGINT)|BOOLEAN|FLOAT|DOUBLE|DATE|TIMESTAMP')
        THEN hash(attribute_{0}) ELSE hash(attribute_{0}::VARCHAR, '....' || attribute_{0}::VARCHAR) END
        CROSS JOIN (
            SELECT bool_or(fingerprints IS NULL) AS is_cut, max(high) FILTER (level = 32 * {0} + 1) AS high_1, max(high) FILTER (level = 32 * {0} + 2) AS high_2, max(high) FILTER (level = 32 * {0} + 3) AS high_3
            FROM {1} WHERE attribute_number = {0}
        ) AS cut_{0}$$, number, levels
    )), 'string_agg', ''), ')'
));

-- The one scan that all subgroups share. For each combination: its k reviews, the attention o that they get,
-- the e that they are due, and v, which adds up the variance of attention in each one's list.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_combinations(combined_reviews, numbered_lists) AS TABLE
WITH _rfair_combination_sums AS (
    SELECT
        reviews.combination,
        any_value(COLUMNS('^level_\d+$')),
        count(*) AS k,
        fsum(reviews.x) AS o,
        fsum(lists.mean) AS e,
        fsum(lists.mu2) AS v
    FROM query_table(combined_reviews) AS reviews
    LEFT JOIN query_table(numbered_lists) AS lists USING (list)
    GROUP BY reviews.combination
)

SELECT
    *,
    list_value(*COLUMNS('^level_\d+$')) AS own_levels
FROM _rfair_combination_sums;

-- An `estimate` for each lead against the rest of each wider subgroup. One that its own test ruled out needs none.
-- Its test reads all n reviews.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_contrasts(leads, wider_subgroups, tests) AS TABLE
SELECT
    row_number() OVER (ORDER BY chosen.lead, nested.wider)::INTEGER AS estimate,
    chosen.lead,
    subgroup,
    nested.wider,
    round(tested.reviews / tested.review_share) AS n
FROM query_table(leads) AS chosen
INNER JOIN query_table(wider_subgroups) AS nested USING (subgroup)
INNER JOIN query_table(tests) AS tested ON chosen.lead::VARCHAR = tested.group_by
WHERE len(nested.wider) > 0 AND tested.p_value * chosen.searched < 1;

-- The factor by which bursts of a group raise a variance: estimate, design_effect. It has a row only
-- where that is above 1, and the lists are in order of time. In any other, a run of one group is the finding.
-- Stage: overall, inlined
CREATE OR REPLACE MACRO _rfair_design_effects(lag_sums) AS TABLE
SELECT
    estimate,
    1 + 2 * sum(dd * gg) FILTER (lag > 0) / nullif(sum(dd * gg) FILTER (lag = 0), 0) AS design_effect
FROM query_table(lag_sums)
GROUP BY estimate
HAVING design_effect > 1 AND (sum(rising) > 0) != (sum(falling) > 0);

-- The table of rfair_discover.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_discovery(judged_leads) AS TABLE
SELECT * EXCLUDE (parts, place) FROM query_table(judged_leads)
ORDER BY place;

-- Each group's sums over the items that hold it, as clusters.jinja explains. An item is `ordered` if any of
-- its reviews gets other attention than its due, and `pure` if it holds one group.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_item_power_sums(cells, lifts) AS TABLE
WITH _rfair_members AS MATERIALIZED (
    SELECT
        family,
        estimate,
        item_id,
        sum(weight * exposure - exposure_lift * written * due) AS own,
        sum(weight * exposure - written * due) AS a,
        sum(written * (weight * weight * mu2 + (weight * mean - due) * (weight * mean - due))) AS unevenness
    FROM query_table(cells)
    GROUP BY family, estimate, item_id
),

_rfair_whole_items AS (
    SELECT
        family,
        item_id,
        sum(a) AS all_a,
        sum(unevenness) AS all_unevenness,
        1 / count(*) AS part
    FROM _rfair_members
    GROUP BY family, item_id
)

SELECT
    estimate,
        fsum(own * (own - 2 * (lifted.exposure_share * all_a))) AS psi2,
    fsum(own * (own - 2 * (lifted.exposure_share * all_a)) * (own * (own - 2 * (lifted.exposure_share * all_a)) + 2 * (lifted.exposure_share * all_a) * (lifted.exposure_share * all_a))) AS psi4,
    fsum(a * all_a) AS a2,
    fsum(a * all_a * all_a * all_a) AS a4,
    sum(part) AS items,
        sum(CASE WHEN all_unevenness > 1e-24 * lifted.all_aa THEN 1 ELSE 0 END)::DOUBLE
            AS ordered_items,
        sum(CASE WHEN all_unevenness > 1e-24 * lifted.all_aa THEN part ELSE 0 END)::DOUBLE
            AS ordered_parts,
        sum(CASE WHEN all_unevenness > 1e-24 * lifted.all_aa THEN floor(part) ELSE 0 END)::DOUBLE
            AS pure_items
FROM _rfair_members
INNER JOIN _rfair_whole_items USING (family, item_id)
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY estimate;

-- Each lead with its lift and verdict. `p_adjusted` is the largest of its p-values, times all that were `searched`.
-- `parts` are its levels, for the findings.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_judged_leads(
    leads, levels, tests, contrasts, contrast_tests, cut_lists, cut_offs, alpha, min_effect, min_reviews
) AS TABLE
WITH _rfair_lead_names AS (
    SELECT
        chosen.lead,
        chosen.searched,
        string_agg(part.reads, ', ' ORDER BY part.level) AS subgroup,
        string_agg(part.condition, ' AND ' ORDER BY part.level) AS all_hold,
        CASE WHEN bool_or(part.has_nulls) THEN 'coalesce(' || all_hold || ', false)' ELSE all_hold END AS condition,
        list({ 'name': part.attribute_name, 'label': part.label, 'reads': part.reads } ORDER BY part.level) AS parts
    FROM query_table(leads) AS chosen
    INNER JOIN query_table(levels) AS part ON list_contains(chosen.subgroup, part.level)
    GROUP BY chosen.lead, chosen.searched
),

_rfair_worst_contrasts AS (
    SELECT
        contrast.lead,
        max(coalesce(tested.p_value, 1)) AS p_value
    FROM query_table(contrasts) AS contrast
    LEFT JOIN query_table(contrast_tests) AS tested USING (estimate)
    GROUP BY contrast.lead
),

_rfair_adjusted_leads AS (
    SELECT
        named.*,
        tested.*,
        tested.exposure_lift - 1 AS effect,
        CASE
            WHEN tested.p_value IS NOT NULL THEN least(1, named.searched * greatest(tested.p_value, worst.p_value))
        END AS p_adjusted
    FROM _rfair_lead_names AS named
    INNER JOIN query_table(tests) AS tested ON named.lead::VARCHAR = tested.group_by
    LEFT JOIN _rfair_worst_contrasts AS worst ON named.lead = worst.lead
)

SELECT
    subgroup,
    condition,
    reviews,
    exposure_lift,
    lift_low,
    lift_high,
    p_value,
    p_adjusted,
    CASE
        WHEN reviews < min_reviews THEN 'too few'
        WHEN (SELECT lists.is_unreadable FROM query_table(cut_lists) AS lists) THEN 'incomplete'
        WHEN p_adjusted < alpha AND effect > min_effect THEN 'over-exposed'
        WHEN p_adjusted < alpha AND -effect > min_effect THEN 'under-exposed'
        WHEN (SELECT lists.is_cut FROM query_table(cut_lists) AS lists) THEN 'incomplete'
        WHEN p_adjusted < alpha THEN 'negligible'
        ELSE 'no evidence'
    END AS verdict,
    searched,
    cut.top_k,
    parts,
    row_number() OVER (ORDER BY (p_adjusted < alpha) IS NOT TRUE, abs(effect) DESC, lead ASC) AS place
FROM _rfair_adjusted_leads
CROSS JOIN query_table(cut_offs) AS cut
WHERE CASE
        WHEN (alpha > 0 AND alpha < 1) IS NOT TRUE THEN error('alpha must lie between 0 and 1, as 0.05 does.')
        WHEN (min_effect >= 0 AND min_reviews >= 0) IS NOT TRUE THEN error('min_effect and min_reviews must be 0 or more.')
        ELSE TRUE
    END;

-- The `estimate` of each lead's members, with their lift.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_estimates(lifts) AS TABLE
SELECT
    estimate,
    family,
    group_by::INTEGER AS lead,
    n,
    exposure_lift
FROM query_table(lifts)
WHERE is_subject;

-- The combinations that each lead holds.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_members(leads, combinations) AS TABLE
SELECT
    chosen.lead,
    every.combination
FROM query_table(leads) AS chosen
INNER JOIN query_table(combinations) AS every ON list_has_all(every.own_levels, chosen.subgroup);

-- Stands in for `reviewer_power_sums`. Of a lead's rest, the tests need only that it completes the family's sums.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_powers(lead_member_powers, lead_estimates, author_terms, lifts) AS TABLE
WITH _rfair_every_author AS (
    SELECT
            fsum(all_a ** 2) AS a2,
            fsum(all_a * all_a * all_a) AS a3,
            fsum(all_a ** 4) AS a4,
            fsum(all_reviews ** 2) AS reviews2,
            fsum(all_shares ** 2) AS shares2
    FROM query_table(author_terms)
)

SELECT * FROM query_table(lead_member_powers)
UNION ALL BY NAME
SELECT
        whole.a2 - members.a2 AS a2,
        whole.a3 - members.a3 AS a3,
        whole.a4 - members.a4 AS a4,
        whole.reviews2 - members.reviews2 AS reviews2,
        whole.shares2 - members.shares2 AS shares2,
    rest.estimate
FROM query_table(lead_member_powers) AS members
INNER JOIN query_table(lead_estimates) AS own USING (estimate)
INNER JOIN query_table(lifts) AS rest ON own.family = rest.family AND NOT rest.is_subject
CROSS JOIN _rfair_every_author AS whole;

-- Stands in for `counted_rows`, with each lead as a grouping. Only members are summed: the rest is what they leave.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_rows(combined_reviews, lead_members, leads, numbered_lists) AS TABLE
WITH _rfair_member_sums AS (
    SELECT
        members.lead,
        reviews.list,
        count(*) AS k,
        sum(reviews.x) AS o,
        sum(reviews.x * reviews.x) AS oo
    FROM query_table(combined_reviews) AS reviews
    INNER JOIN query_table(lead_members) AS members USING (combination)
    GROUP BY members.lead, reviews.list
),

_rfair_both_parts AS (
    SELECT
        lists.slice,
        lead::VARCHAR AS group_by,
        lists.item_id,
        lists.snapshot,
        unnest([TRUE, FALSE]) AS is_subject,
        unnest([own.k, lists.n - coalesce(own.k, 0)]) AS written,
        unnest([own.o, lists.t - coalesce(own.o, 0)]) AS exposure,
        unnest([own.oo, lists.n * lists.mu2 + lists.t * lists.mean - coalesce(own.oo, 0)]) AS exposure_squared
    FROM query_table(numbered_lists) AS lists
    CROSS JOIN query_table(leads)
    LEFT JOIN _rfair_member_sums AS own USING (lead, list)
)

SELECT
    *,
    is_subject::VARCHAR AS group_name,
        NULL::DOUBLE AS exp_avg,
        NULL::DOUBLE AS exp_ratio,
        NULL::DOUBLE AS treat_ratio,
        NULL::DOUBLE AS wre,
    0 AS reviews,
    0 AS reading,
    0 AS hidden
FROM _rfair_both_parts
WHERE written > 0;

-- The subgroups that get the full tests, each with a number, `lead`. A subgroup's score is how far its attention is
-- from what the lift of any wider one would give it, so that a combination must add something to its parts.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_leads(subgroups, wider_subgroups, max_results) AS TABLE
WITH _rfair_scores AS (
    SELECT
        own.subgroup,
        own.k,
        round(min(CASE WHEN sqrt(own.v * (1 - own.k / whole.k)) > 0 THEN (abs(own.o - whole.o / whole.e * own.e)) / (sqrt(own.v * (1 - own.k / whole.k))) ELSE 0 END), 6) AS score
    FROM query_table(wider_subgroups) AS nested
    INNER JOIN query_table(subgroups) AS own ON nested.subgroup = own.subgroup
    INNER JOIN query_table(subgroups) AS whole ON nested.wider = whole.subgroup
    GROUP BY own.subgroup, own.k
)

SELECT
    subgroup,
    row_number() OVER (ORDER BY score DESC, k ASC, subgroup ASC)::INTEGER AS lead,
    count(*) OVER () AS searched
FROM _rfair_scores
QUALIFY
    CASE WHEN (max_results >= 1) IS NOT TRUE THEN error('max_results must be 1 or more.') ELSE TRUE END
    AND lead <= max_results AND score > 0 AND (len(subgroup) = 1 OR score >= 3);

-- The rows of `lists`, with a number for each `list` and each `item`, and the `mean` attention of their reviews.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_numbered_lists(lists) AS TABLE
SELECT
    *,
    row_number() OVER (ORDER BY item_id, snapshot)::INTEGER AS list,
    dense_rank() OVER (ORDER BY item_id)::INTEGER AS item,
    t / n AS mean
FROM query_table(lists);

-- The variance and skewness of each group's exposure when both items and reviews are shuffled.
-- The letters are those of _rfair_query_sums, with v the attention of an item in its query,
-- c = v − mean v, and d = e − s·t. A pooled log has no one order to shuffle, and no rows here.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_permutation_test(lifts, query_rows, attention_sums, pooled) AS TABLE
WITH _rfair_item_powers AS (
    SELECT
        query,
            fsum(1) AS v0,
            fsum(1 * weight) AS v1,
            fsum(1 * weight * weight) AS v2,
            fsum(1 * weight * weight * weight) AS v3
    FROM query_table(query_rows)
    GROUP BY query
),

_rfair_weight_moments AS (
    SELECT
        lists.slice,
        lists.reading,
        lists.query,
        items.v0 + lists.further_0 AS m,
            (items.v1 + lists.further_1) / m AS mean_v,
            (items.v2 + lists.further_2) / m AS mean_vv,
            (items.v3 + lists.further_3) / m AS mean_vvv,
        mean_vv - mean_v * mean_v > 1e-13 * mean_vv AS varies,
        CASE WHEN varies THEN m * (mean_vv - mean_v * mean_v) END AS cc,
        CASE WHEN varies THEN m * (mean_vvv - 3 * mean_v * mean_vv + 2 * mean_v ** 3) END AS ccc,
        CASE WHEN varies THEN m * (mean_vvv - mean_v * mean_vv) END AS cvv
    FROM query_table(attention_sums) AS lists
    INNER JOIN _rfair_item_powers AS items ON lists.query = items.query
),

_rfair_deviations AS (
    SELECT
        *,
        (ee - 2 * lifted.s * et + lifted.s * lifted.s * sum(et) OVER one_family) AS raw_dd,
        -- Where every list has the same mix of groups, all that remains of Σd² is rounding.
        CASE WHEN raw_dd > 1e-13 * ee THEN raw_dd END AS dd,
        CASE WHEN dd > 0 THEN eee - 3 * s * eet + 3 * s * s * ett - s ** 3 * sum(ett) OVER one_family END AS ddd,
        CASE WHEN dd > 0 THEN e_spread - s * t_spread END AS d_spread
    FROM query_table(lifts) AS lifted
    WHERE NOT pooled
    WINDOW one_family AS (PARTITION BY family)
)

-- Where there is no query, v is 1.
SELECT
    sums.estimate,
    coalesce(v.mean_vv, 1) * sums.spread
    + coalesce((v.cc * sums.dd) / nullif(v.m - 1, 0), 0) AS variance,
    (
        coalesce(v.mean_vvv, 1) * sums.skew
        + coalesce((3 * v.cvv * sums.d_spread) / nullif(v.m - 1, 0), 0)
        + coalesce((v.m * v.ccc * sums.ddd) / nullif(round((v.m - 1) * (v.m - 2)), 0), 0)
    ) / nullif(variance ** 1.5, 0) AS skewness
FROM _rfair_deviations AS sums
LEFT JOIN _rfair_weight_moments AS v
    ON sums.slice IS NOT DISTINCT FROM v.slice AND sums.reading IS NOT DISTINCT FROM v.reading AND sums.query = v.query;

-- The pairs of an item and a reviewer that have several reviews, or several snapshots of one.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_repeats(ranked_reviews) AS TABLE
WITH _rfair_pair_hashes AS (
    SELECT hash(item_id, reviewer) AS pair
    FROM query_table(ranked_reviews)
    WHERE reviewer >= 0
),

-- Where nearly all differ, a sort is faster than a hash table.
_rfair_repeated_hashes AS (
    SELECT pair FROM _rfair_pair_hashes
    QUALIFY pair = lag(pair) OVER (ORDER BY pair)
)

SELECT DISTINCT
    reviews.item_id,
    reviews.reviewer
FROM query_table(ranked_reviews) AS reviews
WHERE hash(reviews.item_id, reviews.reviewer) IN (SELECT repeated.pair FROM _rfair_repeated_hashes AS repeated);

-- Each group's sums over all reviewers: those of the reviews in hand, and of any that are hidden.
-- Stage: overall, inlined
CREATE OR REPLACE MACRO _rfair_reviewer_powers(reviewer_power_sums, hidden_power_sums, has_totals) AS TABLE
WITH _rfair_every_reviewer AS (
    SELECT
        estimate,
        sum(COLUMNS(* EXCLUDE (estimate)))
    FROM (
        SELECT * FROM query_table(reviewer_power_sums)
        UNION ALL BY NAME
        SELECT * FROM query(CASE WHEN has_totals THEN 'FROM ' || hidden_power_sums ELSE $$SELECT 0 AS estimate LIMIT 0$$ END)
    )
    GROUP BY estimate
)

SELECT * FROM query_table(CASE WHEN has_totals THEN '_rfair_every_reviewer' ELSE reviewer_power_sums END);

-- The sums of each subgroup that fixes up to `depth` attributes and is large enough. The empty one is all reviews.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_subgroups(combinations, attributes, depth, min_reviews) AS TABLE
SELECT * FROM query(CASE
    WHEN (depth IN (1, 2, 3)) IS NOT TRUE THEN error('depth is how many attributes a subgroup may fix: 1, 2 or 3.')
    WHEN 2 * len(attributes) + (depth >= 2)::INTEGER * ((2 * len(attributes)) ** 2 - 4 * len(attributes)) / 2
    + (depth >= 3)::INTEGER * ((2 * len(attributes)) ** 3 - 3 * 2 * len(attributes) * 4 * len(attributes) + 2 * 8 * len(attributes)) / 6 > 100000 THEN error(format(
        'These attributes make {:,} subgroups or more, and the limit is 100,000. '
        || 'Narrow the search: name fewer attributes, lower depth, or merge values with rfair_bin or CASE.',
        (2 * len(attributes) + (depth >= 2)::INTEGER * ((2 * len(attributes)) ** 2 - 4 * len(attributes)) / 2
    + (depth >= 3)::INTEGER * ((2 * len(attributes)) ** 3 - 3 * 2 * len(attributes) * 4 * len(attributes) + 2 * 8 * len(attributes)) / 6)::BIGINT
    ))
    ELSE format(
        'SELECT list_filter([{}], lambda level: level IS NOT NULL)::INTEGER[] AS subgroup,
            sum(k) AS k, fsum(o) AS o, fsum(e) AS e, fsum(v) AS v
        FROM {} GROUP BY GROUPING SETS ((), {})',
        list_aggregate(list_transform(range(1, len(attributes) + 1), lambda i: 'level_' || i), 'string_agg', ', '),
        combinations,
        list_aggregate(flatten(flatten(list_transform(range(1, len(attributes) + 1), lambda i: list_transform(
        list_prepend(0, range(i + 1, CASE WHEN depth >= 2 THEN len(attributes) + 1 ELSE 0 END)),
        lambda j: list_transform(
            list_prepend(0, range(j + 1, CASE WHEN depth >= 3 AND j > 0 THEN len(attributes) + 1 ELSE 0 END)),
            lambda k: '(' || concat_ws(', ', 'level_' || i, 'level_' || nullif(j, 0), 'level_' || nullif(k, 0)) || ')'
        )
    )))), 'string_agg', ', ')
    )
END)
WHERE k >= min_reviews AND e > 0 AND NOT list_contains(subgroup, 0);

-- Each lift with its test. With totals, that is the first reading's lift, the span of all intervals and bands, and the
-- p-value on which the readings agree.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_tests(reading_tests, has_totals) AS TABLE
WITH _rfair_agreed_tests AS (
    SELECT
        * REPLACE (
                min(chance_low) OVER readings AS chance_low,
                max(chance_high) OVER readings AS chance_high,
                min(lift_low) OVER readings AS lift_low,
                max(lift_high) OVER readings AS lift_high,
            CASE
        WHEN bool_or(p_value IS NULL) OVER readings THEN NULL
        WHEN bool_or(exposure_lift - 1 > 0) OVER readings AND bool_or(exposure_lift - 1 <= 0) OVER readings THEN 1
        ELSE max(p_value) OVER readings
    END AS p_value,
            CASE
        WHEN bool_or(p_without_bursts IS NULL) OVER readings THEN NULL
        WHEN bool_or(exposure_lift - 1 > 0) OVER readings AND bool_or(exposure_lift - 1 <= 0) OVER readings THEN 1
        ELSE max(p_without_bursts) OVER readings
    END AS p_without_bursts
        )
    FROM query_table(reading_tests)
    WINDOW readings AS (PARTITION BY slice, group_by, query, group_name)
    QUALIFY reading = min(reading) OVER readings
)

SELECT * EXCLUDE (reading) FROM query_table(CASE WHEN has_totals THEN '_rfair_agreed_tests' ELSE reading_tests END);

-- What each group's sums over units differ by from those over single reviews.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_unit_sums(units) AS TABLE
SELECT
    estimate,
    fsum(share - reviews) AS shares,
    fsum(share * share - reviews) AS shares2,
    fsum(own_own) AS own_own,
    fsum(own_a) AS own_a,
    fsum(a_a) AS a_a
FROM query_table(units)
GROUP BY estimate;

-- Each subgroup with each `wider` one that leaves some of its levels out, down to the empty one.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_wider_subgroups(subgroups) AS TABLE
SELECT
    narrow.subgroup,
    list_filter(
        narrow.subgroup, lambda level: (masks.kept >> (list_position(narrow.subgroup, level) - 1)) & 1 = 1
    ) AS wider
FROM query_table(subgroups) AS narrow
INNER JOIN range(7) AS masks (kept) ON masks.kept < 2 ** len(narrow.subgroup) - 1;

-- The haversine formula, on a sphere of the Earth's mean radius.
--
-- SELECT rfair_distance_km(48.8566, 2.3522, 51.5074, -0.1278) AS km;
--
--   km
--   343.6
CREATE OR REPLACE MACRO rfair_distance_km(lat, lon, lat0, lon0) AS
2 * 6371.0088::DOUBLE * atan2(sqrt(sin(radians(lat - lat0) / 2) ** 2
    + cos(radians(lat)) * cos(radians(lat0)) * sin(radians(lon - lon0) / 2) ** 2), sqrt(abs(1 - (sin(radians(lat - lat0) / 2) ** 2
    + cos(radians(lat)) * cos(radians(lat0)) * sin(radians(lon - lon0) / 2) ** 2))));

COMMENT ON MACRO rfair_distance_km IS 'Great-circle distance between two points, in km';

-- The table of rfair_estimate.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_estimation(judged_estimates, cut_offs) AS TABLE
SELECT
    group_by,
    query,
    group_name,
    labelled,
    exposure_lift,
    lift_low,
    lift_high,
    p_value,
    p_adjusted,
    verdict,
    cut.*
FROM query_table(judged_estimates)
CROSS JOIN query_table(cut_offs) AS cut
ORDER BY group_by, query, group_name;

-- An `estimate` for each query, group and `reading` of the blanks. They may not be at random, so they are left out (0),
-- taken for members exactly where they get more than their due (1), and exactly where they do not (2).
-- Its test reads the n reviews of its query.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_label_readings(used_labels, weights) AS TABLE
WITH _rfair_labelled_groups AS (
    SELECT
        group_by,
        group_name,
        count(*) AS labelled,
        sum(count(group_name)) OVER one_grouping - count(*) AS others,
        bool_or(group_name IS NULL) OVER one_grouping AS has_blanks,
        count(group_name) OVER one_grouping = 2 AS is_mirrored
    FROM query_table(used_labels)
    GROUP BY group_by, group_name
    WINDOW one_grouping AS (PARTITION BY group_by)
    QUALIFY group_name IS NOT NULL
),

_rfair_each_query AS (
    SELECT
        query,
        sum(n) AS n
    FROM query_table(weights)
    GROUP BY query
)

SELECT
    *,
    least(labelled, others) AS reviews,
    row_number() OVER (ORDER BY group_by, query, group_name, reading)::INTEGER AS estimate
FROM _rfair_labelled_groups
CROSS JOIN _rfair_each_query
INNER JOIN range(3) AS readings (reading) ON readings.reading = 0 OR has_blanks;

-- One row, is_valid = true, unless the labels are not those of one whole sample of these reviews: then it raises.
-- The chances tell. They must follow the reviews' worth, within a spreadsheet's rounding, and add up to the size.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_sample_check(label_rows, worths) AS TABLE
WITH _rfair_sampled AS MATERIALIZED (
    SELECT
        *,
        count(*) OVER (PARTITION BY group_by, review_key) AS copies,
        count(*) OVER (PARTITION BY group_by, sample_row) AS row_copies
    FROM query_table(label_rows)
    LEFT JOIN query_table(worths) USING (review_key)
),

_rfair_scale AS MATERIALIZED (
    SELECT coalesce(median(chance / worth) FILTER (chance < 1 AND worth > 0), 1e300) AS scale FROM _rfair_sampled
),

_rfair_expected_size AS (
    SELECT sum(least(1, worth * scale)) AS size
    FROM query_table(worths)
    CROSS JOIN _rfair_scale
)

SELECT
    CASE
        WHEN count(*) = 0 THEN error('The labels have no rows. Draw them with sample.')
        WHEN bool_or(copies > 1) THEN error(concat(
            'The labels hold the review_id ', min(review_key) FILTER (copies > 1),
            ' more than once. Keep one row of it.'
        ))
        WHEN bool_or(worth IS NULL) THEN error(concat(
            'The labels hold the review_id ', coalesce(min(review_key) FILTER (worth IS NULL), 'NULL'),
            ', which is unknown. The sample was drawn for other data or queries, or a spreadsheet changed its ids. ',
            'An .xlsx file keeps them.'
        ))
        WHEN
            bool_or(row_copies > 1 OR (sample_row BETWEEN 1 AND sample_size) IS NOT TRUE)
            OR min(sample_size) < max(sample_size)
            THEN error('sample_row and sample_size are not those of one sample. Leave them as they were drawn.')
        WHEN
            bool_or((abs(chance / least(1, worth * scale) - 1) < 0.01) IS NOT TRUE)
            OR abs(max(sample_size) - max(expected.size))
            > 6 * sqrt(max(expected.size) * (max(scale) < 1e300)::INTEGER) + 0.5
            THEN error(concat(
                'The sample was drawn for other data or another order: its column chance does not fit these reviews. ',
                'Give the order, depth, attention and queries that it was drawn with, and keep the digits of chance.'
            ))
        ELSE TRUE
    END AS is_valid
FROM _rfair_sampled
CROSS JOIN _rfair_scale
CROSS JOIN _rfair_expected_size AS expected;

-- The reviews under each query, whatever their group, with the attention that each `got` and is `due`.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_weighted_ranking(exposed_ranking, weights) AS TABLE
SELECT
    reviews.*,
    lists.query,
    lists.weight * reviews.exposure AS got,
    lists.due
FROM query_table(exposed_ranking) AS reviews
INNER JOIN query_table(weights) AS lists USING (item_id, snapshot);

-- What each review's label is `worth` to a lift: the attention that it gets and is due, under all queries and in all
-- its lists. Raises on an id that several reviews share.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_worths(weighted_ranking, validated) AS TABLE
SELECT
    review_key,
    sum(got + due) AS worth
FROM query_table(weighted_ranking)
WHERE (SELECT verified.is_valid FROM query(coalesce('FROM ' || validated, 'SELECT true AS is_valid')) AS verified)
GROUP BY review_key
HAVING CASE WHEN count(*) > 1 AND min(reviewer) < max(reviewer) THEN error(concat('Several reviews have the id ', review_key, '. A label needs a unique one: name it with review_id.')) ELSE TRUE END;

-- The few columns of `weighted_reviews` that `explain` needs, with numbers for its item and its list.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_covariate_rows(weighted_reviews, numbered_lists, repeats) AS TABLE
SELECT
    reviews.family,
    reviews.estimate AS own_estimate,
    lists.item AS item_id,
    lists.list,
    reviews.reviewer,
    again.reviewer IS NOT NULL AS is_repeat,
    reviews.position,
    reviews.tie_first,
    reviews.review_time,
    reviews.weight AS w,
    reviews.exposure AS x,
    reviews.given_1,
    reviews.given_2
FROM query_table(weighted_reviews) AS reviews
LEFT JOIN query_table(numbered_lists) AS lists USING (item_id, snapshot)
LEFT JOIN query_table(repeats) AS again ON reviews.item_id = again.item_id AND reviews.reviewer = again.reviewer;

-- For each group, the effects on attention x and on membership g of each list, rank cell and stratum, a row each,
-- and in one more row the slopes of the terms. Three rounds fit them, each to what the others leave.
-- No round reads the reviews: it needs only how many of them each two keys share.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_effects(rank_cells, blocks, list_terms, regression, lifts) AS TABLE
WITH
    _rfair_lists_by_own_estimate AS MATERIALIZED (
        SELECT
            family,
            list,
            own_estimate,
            sum(w) AS weight,
            count(*) / any_value(lists.list_length) AS share
        FROM query_table(rank_cells)
        LEFT JOIN query_table(list_terms) AS lists USING (family, list)
        GROUP BY family, list, own_estimate
    ),

    _rfair_sums_by_own_estimate AS MATERIALIZED (
        SELECT
            family,
            own_estimate,
            sum(weight) AS weight,
            [sum(wz_1), sum(wz_2), sum(wz_3), sum(wz_4), sum(wz_5), sum(wz_6), sum(wz_7), sum(wz_8), sum(wz_9), sum(wz_10)] AS z
        FROM query_table(blocks)
        GROUP BY family, own_estimate
    ),

    _rfair_lists_by_rank_cell AS MATERIALIZED (
        SELECT
            family,
            list,
            rank_cell,
            sum(w) AS weight,
            count(*) / any_value(lists.list_length) AS share
        FROM query_table(rank_cells)
        LEFT JOIN query_table(list_terms) AS lists USING (family, list)
        GROUP BY family, list, rank_cell
    ),

    _rfair_sums_by_rank_cell AS MATERIALIZED (
        SELECT
            family,
            rank_cell,
            sum(weight) AS weight,
            [sum(wz_1), sum(wz_2), sum(wz_3), sum(wz_4), sum(wz_5), sum(wz_6), sum(wz_7), sum(wz_8), sum(wz_9), sum(wz_10)] AS z
        FROM query_table(blocks)
        GROUP BY family, rank_cell
    ),

    _rfair_lists_by_stratum AS MATERIALIZED (
        SELECT
            family,
            list,
            stratum,
            sum(w) AS weight,
            count(*) / any_value(lists.list_length) AS share
        FROM query_table(rank_cells)
        LEFT JOIN query_table(list_terms) AS lists USING (family, list)
        GROUP BY family, list, stratum
    ),

    _rfair_sums_by_stratum AS MATERIALIZED (
        SELECT
            family,
            stratum,
            sum(weight) AS weight,
            [sum(wz_1), sum(wz_2), sum(wz_3), sum(wz_4), sum(wz_5), sum(wz_6), sum(wz_7), sum(wz_8), sum(wz_9), sum(wz_10)] AS z
        FROM query_table(blocks)
        GROUP BY family, stratum
    ),

_rfair_plain_slopes AS MATERIALIZED (
    SELECT
        family,
        sums.own_estimate AS estimate,
        fit.inverse,
        fit.slopes AS x_slopes,
        list_transform(fit.inverse, lambda cells: list_dot_product(cells, sums.z)) AS g_slopes
    FROM _rfair_sums_by_own_estimate AS sums
    INNER JOIN query_table(regression) AS fit USING (family)
),

_rfair_list_means AS MATERIALIZED (
    SELECT
        lists.family,
        lifted.estimate,
        lists.list,
        lists.mean_x AS x_mean,
        coalesce(own.share, 0) AS g_mean,
        x_mean AS x_effect,
        g_mean AS g_effect
    FROM query_table(list_terms) AS lists
    INNER JOIN query_table(lifts) AS lifted ON lists.family = lifted.family
    LEFT JOIN _rfair_lists_by_own_estimate AS own ON lifted.estimate = own.own_estimate AND lists.list = own.list
),

_rfair_left_to_rank_cell_1 AS (
    SELECT
        estimate,
        rank_cell,
        sum(x) AS x,
        sum(g) AS g
    FROM (
        SELECT
            lifted.estimate,
            block.rank_cell,
            block.wx AS x,
            block.weight * (block.own_estimate = lifted.estimate)::INTEGER AS g
        FROM query_table(blocks) AS block
        INNER JOIN query_table(lifts) AS lifted USING (family)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.rank_cell,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM _rfair_lists_by_rank_cell AS pairs
            INNER JOIN _rfair_list_means AS so_far USING (family, list)
    )
    GROUP BY estimate, rank_cell
),

_rfair_effects_of_rank_cell_1 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        rank_cell,
            CASE WHEN sums.weight > 0 THEN (rest.x - list_dot_product(sums.z, fit.x_slopes)) / (sums.weight) ELSE 0 END
                AS x_effect,
            CASE WHEN sums.weight > 0 THEN (rest.g - list_dot_product(sums.z, fit.g_slopes)) / (sums.weight) ELSE 0 END
                AS g_effect,
        sums.z
    FROM _rfair_left_to_rank_cell_1 AS rest
    INNER JOIN _rfair_plain_slopes AS fit USING (estimate)
    INNER JOIN _rfair_sums_by_rank_cell AS sums USING (family, rank_cell)
),

_rfair_changes_of_rank_cell_1 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        rank_cell,
            later.x_effect
                AS x,
            later.g_effect
                AS g
    FROM _rfair_effects_of_rank_cell_1 AS later
),

_rfair_moved_by_rank_cell_1 AS (
    SELECT
        changes.estimate,
        pairs.list,
        sum(pairs.share * changes.x) AS x,
        sum(pairs.share * changes.g) AS g
    FROM _rfair_lists_by_rank_cell AS pairs
    INNER JOIN _rfair_changes_of_rank_cell_1 AS changes USING (family, rank_cell)
    GROUP BY changes.estimate, pairs.list
),

_rfair_lists_after_rank_cell_1 AS MATERIALIZED (
    SELECT lists.* REPLACE (lists.x_effect - moved.x AS x_effect, lists.g_effect - moved.g AS g_effect)
    FROM _rfair_list_means AS lists
    LEFT JOIN _rfair_moved_by_rank_cell_1 AS moved USING (estimate, list)
),

_rfair_left_to_stratum_1 AS (
    SELECT
        estimate,
        stratum,
        sum(x) AS x,
        sum(g) AS g
    FROM (
        SELECT
            lifted.estimate,
            block.stratum,
            block.wx AS x,
            block.weight * (block.own_estimate = lifted.estimate)::INTEGER AS g
        FROM query_table(blocks) AS block
        INNER JOIN query_table(lifts) AS lifted USING (family)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.stratum,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM _rfair_lists_by_stratum AS pairs
            INNER JOIN _rfair_lists_after_rank_cell_1 AS so_far USING (family, list)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.stratum,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM query_table(blocks) AS pairs
            INNER JOIN _rfair_effects_of_rank_cell_1 AS so_far USING (family, rank_cell)
    )
    GROUP BY estimate, stratum
),

_rfair_effects_of_stratum_1 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        stratum,
            CASE WHEN sums.weight > 0 THEN (rest.x - list_dot_product(sums.z, fit.x_slopes)) / (sums.weight) ELSE 0 END
                AS x_effect,
            CASE WHEN sums.weight > 0 THEN (rest.g - list_dot_product(sums.z, fit.g_slopes)) / (sums.weight) ELSE 0 END
                AS g_effect,
        sums.z
    FROM _rfair_left_to_stratum_1 AS rest
    INNER JOIN _rfair_plain_slopes AS fit USING (estimate)
    INNER JOIN _rfair_sums_by_stratum AS sums USING (family, stratum)
),

_rfair_changes_of_stratum_1 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        stratum,
            later.x_effect
                AS x,
            later.g_effect
                AS g
    FROM _rfair_effects_of_stratum_1 AS later
),

_rfair_moved_by_stratum_1 AS (
    SELECT
        changes.estimate,
        pairs.list,
        sum(pairs.share * changes.x) AS x,
        sum(pairs.share * changes.g) AS g
    FROM _rfair_lists_by_stratum AS pairs
    INNER JOIN _rfair_changes_of_stratum_1 AS changes USING (family, stratum)
    GROUP BY changes.estimate, pairs.list
),

_rfair_lists_after_stratum_1 AS MATERIALIZED (
    SELECT lists.* REPLACE (lists.x_effect - moved.x AS x_effect, lists.g_effect - moved.g AS g_effect)
    FROM _rfair_lists_after_rank_cell_1 AS lists
    LEFT JOIN _rfair_moved_by_stratum_1 AS moved USING (estimate, list)
),

_rfair_taken_2 AS (
    SELECT
        estimate,
        [sum(z[1] * x_effect), sum(z[2] * x_effect), sum(z[3] * x_effect), sum(z[4] * x_effect), sum(z[5] * x_effect), sum(z[6] * x_effect), sum(z[7] * x_effect), sum(z[8] * x_effect), sum(z[9] * x_effect), sum(z[10] * x_effect)] AS x,
        [sum(z[1] * g_effect), sum(z[2] * g_effect), sum(z[3] * g_effect), sum(z[4] * g_effect), sum(z[5] * g_effect), sum(z[6] * g_effect), sum(z[7] * g_effect), sum(z[8] * g_effect), sum(z[9] * g_effect), sum(z[10] * g_effect)] AS g
    FROM (
        SELECT * FROM _rfair_effects_of_rank_cell_1
        UNION ALL
        SELECT * FROM _rfair_effects_of_stratum_1
    )
    GROUP BY estimate
),

_rfair_slopes_2 AS MATERIALIZED (
    SELECT
        plain.* REPLACE (
                list_transform(
                    range(1, 11),
                    lambda i: plain.x_slopes[i] - list_dot_product(plain.inverse[i], taken.x)
                ) AS x_slopes,
                list_transform(
                    range(1, 11),
                    lambda i: plain.g_slopes[i] - list_dot_product(plain.inverse[i], taken.g)
                ) AS g_slopes
        )
    FROM _rfair_plain_slopes AS plain
    INNER JOIN _rfair_taken_2 AS taken USING (estimate)
),

_rfair_left_to_rank_cell_2 AS (
    SELECT
        estimate,
        rank_cell,
        sum(x) AS x,
        sum(g) AS g
    FROM (
        SELECT
            lifted.estimate,
            block.rank_cell,
            block.wx AS x,
            block.weight * (block.own_estimate = lifted.estimate)::INTEGER AS g
        FROM query_table(blocks) AS block
        INNER JOIN query_table(lifts) AS lifted USING (family)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.rank_cell,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM _rfair_lists_by_rank_cell AS pairs
            INNER JOIN _rfair_lists_after_stratum_1 AS so_far USING (family, list)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.rank_cell,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM query_table(blocks) AS pairs
            INNER JOIN _rfair_effects_of_stratum_1 AS so_far USING (family, stratum)
    )
    GROUP BY estimate, rank_cell
),

_rfair_effects_of_rank_cell_2 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        rank_cell,
            CASE WHEN sums.weight > 0 THEN (rest.x - list_dot_product(sums.z, fit.x_slopes)) / (sums.weight) ELSE 0 END
                AS x_effect,
            CASE WHEN sums.weight > 0 THEN (rest.g - list_dot_product(sums.z, fit.g_slopes)) / (sums.weight) ELSE 0 END
                AS g_effect,
        sums.z
    FROM _rfair_left_to_rank_cell_2 AS rest
    INNER JOIN _rfair_slopes_2 AS fit USING (estimate)
    INNER JOIN _rfair_sums_by_rank_cell AS sums USING (family, rank_cell)
),

_rfair_changes_of_rank_cell_2 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        rank_cell,
            later.x_effect - earlier.x_effect
                AS x,
            later.g_effect - earlier.g_effect
                AS g
    FROM _rfair_effects_of_rank_cell_2 AS later
        INNER JOIN _rfair_effects_of_rank_cell_1 AS earlier USING (family, estimate, rank_cell)
),

_rfair_moved_by_rank_cell_2 AS (
    SELECT
        changes.estimate,
        pairs.list,
        sum(pairs.share * changes.x) AS x,
        sum(pairs.share * changes.g) AS g
    FROM _rfair_lists_by_rank_cell AS pairs
    INNER JOIN _rfair_changes_of_rank_cell_2 AS changes USING (family, rank_cell)
    GROUP BY changes.estimate, pairs.list
),

_rfair_lists_after_rank_cell_2 AS MATERIALIZED (
    SELECT lists.* REPLACE (lists.x_effect - moved.x AS x_effect, lists.g_effect - moved.g AS g_effect)
    FROM _rfair_lists_after_stratum_1 AS lists
    LEFT JOIN _rfair_moved_by_rank_cell_2 AS moved USING (estimate, list)
),

_rfair_left_to_stratum_2 AS (
    SELECT
        estimate,
        stratum,
        sum(x) AS x,
        sum(g) AS g
    FROM (
        SELECT
            lifted.estimate,
            block.stratum,
            block.wx AS x,
            block.weight * (block.own_estimate = lifted.estimate)::INTEGER AS g
        FROM query_table(blocks) AS block
        INNER JOIN query_table(lifts) AS lifted USING (family)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.stratum,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM _rfair_lists_by_stratum AS pairs
            INNER JOIN _rfair_lists_after_rank_cell_2 AS so_far USING (family, list)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.stratum,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM query_table(blocks) AS pairs
            INNER JOIN _rfair_effects_of_rank_cell_2 AS so_far USING (family, rank_cell)
    )
    GROUP BY estimate, stratum
),

_rfair_effects_of_stratum_2 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        stratum,
            CASE WHEN sums.weight > 0 THEN (rest.x - list_dot_product(sums.z, fit.x_slopes)) / (sums.weight) ELSE 0 END
                AS x_effect,
            CASE WHEN sums.weight > 0 THEN (rest.g - list_dot_product(sums.z, fit.g_slopes)) / (sums.weight) ELSE 0 END
                AS g_effect,
        sums.z
    FROM _rfair_left_to_stratum_2 AS rest
    INNER JOIN _rfair_slopes_2 AS fit USING (estimate)
    INNER JOIN _rfair_sums_by_stratum AS sums USING (family, stratum)
),

_rfair_changes_of_stratum_2 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        stratum,
            later.x_effect - earlier.x_effect
                AS x,
            later.g_effect - earlier.g_effect
                AS g
    FROM _rfair_effects_of_stratum_2 AS later
        INNER JOIN _rfair_effects_of_stratum_1 AS earlier USING (family, estimate, stratum)
),

_rfair_moved_by_stratum_2 AS (
    SELECT
        changes.estimate,
        pairs.list,
        sum(pairs.share * changes.x) AS x,
        sum(pairs.share * changes.g) AS g
    FROM _rfair_lists_by_stratum AS pairs
    INNER JOIN _rfair_changes_of_stratum_2 AS changes USING (family, stratum)
    GROUP BY changes.estimate, pairs.list
),

_rfair_lists_after_stratum_2 AS MATERIALIZED (
    SELECT lists.* REPLACE (lists.x_effect - moved.x AS x_effect, lists.g_effect - moved.g AS g_effect)
    FROM _rfair_lists_after_rank_cell_2 AS lists
    LEFT JOIN _rfair_moved_by_stratum_2 AS moved USING (estimate, list)
),

_rfair_taken_3 AS (
    SELECT
        estimate,
        [sum(z[1] * x_effect), sum(z[2] * x_effect), sum(z[3] * x_effect), sum(z[4] * x_effect), sum(z[5] * x_effect), sum(z[6] * x_effect), sum(z[7] * x_effect), sum(z[8] * x_effect), sum(z[9] * x_effect), sum(z[10] * x_effect)] AS x,
        [sum(z[1] * g_effect), sum(z[2] * g_effect), sum(z[3] * g_effect), sum(z[4] * g_effect), sum(z[5] * g_effect), sum(z[6] * g_effect), sum(z[7] * g_effect), sum(z[8] * g_effect), sum(z[9] * g_effect), sum(z[10] * g_effect)] AS g
    FROM (
        SELECT * FROM _rfair_effects_of_rank_cell_2
        UNION ALL
        SELECT * FROM _rfair_effects_of_stratum_2
    )
    GROUP BY estimate
),

_rfair_slopes_3 AS MATERIALIZED (
    SELECT
        plain.* REPLACE (
                list_transform(
                    range(1, 11),
                    lambda i: plain.x_slopes[i] - list_dot_product(plain.inverse[i], taken.x)
                ) AS x_slopes,
                list_transform(
                    range(1, 11),
                    lambda i: plain.g_slopes[i] - list_dot_product(plain.inverse[i], taken.g)
                ) AS g_slopes
        )
    FROM _rfair_plain_slopes AS plain
    INNER JOIN _rfair_taken_3 AS taken USING (estimate)
),

_rfair_left_to_rank_cell_3 AS (
    SELECT
        estimate,
        rank_cell,
        sum(x) AS x,
        sum(g) AS g
    FROM (
        SELECT
            lifted.estimate,
            block.rank_cell,
            block.wx AS x,
            block.weight * (block.own_estimate = lifted.estimate)::INTEGER AS g
        FROM query_table(blocks) AS block
        INNER JOIN query_table(lifts) AS lifted USING (family)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.rank_cell,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM _rfair_lists_by_rank_cell AS pairs
            INNER JOIN _rfair_lists_after_stratum_2 AS so_far USING (family, list)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.rank_cell,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM query_table(blocks) AS pairs
            INNER JOIN _rfair_effects_of_stratum_2 AS so_far USING (family, stratum)
    )
    GROUP BY estimate, rank_cell
),

_rfair_effects_of_rank_cell_3 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        rank_cell,
            CASE WHEN sums.weight > 0 THEN (rest.x - list_dot_product(sums.z, fit.x_slopes)) / (sums.weight) ELSE 0 END
                AS x_effect,
            CASE WHEN sums.weight > 0 THEN (rest.g - list_dot_product(sums.z, fit.g_slopes)) / (sums.weight) ELSE 0 END
                AS g_effect,
        sums.z
    FROM _rfair_left_to_rank_cell_3 AS rest
    INNER JOIN _rfair_slopes_3 AS fit USING (estimate)
    INNER JOIN _rfair_sums_by_rank_cell AS sums USING (family, rank_cell)
),

_rfair_changes_of_rank_cell_3 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        rank_cell,
            later.x_effect - earlier.x_effect
                AS x,
            later.g_effect - earlier.g_effect
                AS g
    FROM _rfair_effects_of_rank_cell_3 AS later
        INNER JOIN _rfair_effects_of_rank_cell_2 AS earlier USING (family, estimate, rank_cell)
),

_rfair_moved_by_rank_cell_3 AS (
    SELECT
        changes.estimate,
        pairs.list,
        sum(pairs.share * changes.x) AS x,
        sum(pairs.share * changes.g) AS g
    FROM _rfair_lists_by_rank_cell AS pairs
    INNER JOIN _rfair_changes_of_rank_cell_3 AS changes USING (family, rank_cell)
    GROUP BY changes.estimate, pairs.list
),

_rfair_lists_after_rank_cell_3 AS MATERIALIZED (
    SELECT lists.* REPLACE (lists.x_effect - moved.x AS x_effect, lists.g_effect - moved.g AS g_effect)
    FROM _rfair_lists_after_stratum_2 AS lists
    LEFT JOIN _rfair_moved_by_rank_cell_3 AS moved USING (estimate, list)
),

_rfair_left_to_stratum_3 AS (
    SELECT
        estimate,
        stratum,
        sum(x) AS x,
        sum(g) AS g
    FROM (
        SELECT
            lifted.estimate,
            block.stratum,
            block.wx AS x,
            block.weight * (block.own_estimate = lifted.estimate)::INTEGER AS g
        FROM query_table(blocks) AS block
        INNER JOIN query_table(lifts) AS lifted USING (family)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.stratum,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM _rfair_lists_by_stratum AS pairs
            INNER JOIN _rfair_lists_after_rank_cell_3 AS so_far USING (family, list)
            UNION ALL
            SELECT
                so_far.estimate,
                pairs.stratum,
                -pairs.weight * so_far.x_effect AS x,
                -pairs.weight * so_far.g_effect AS g
            FROM query_table(blocks) AS pairs
            INNER JOIN _rfair_effects_of_rank_cell_3 AS so_far USING (family, rank_cell)
    )
    GROUP BY estimate, stratum
),

_rfair_effects_of_stratum_3 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        stratum,
            CASE WHEN sums.weight > 0 THEN (rest.x - list_dot_product(sums.z, fit.x_slopes)) / (sums.weight) ELSE 0 END
                AS x_effect,
            CASE WHEN sums.weight > 0 THEN (rest.g - list_dot_product(sums.z, fit.g_slopes)) / (sums.weight) ELSE 0 END
                AS g_effect,
        sums.z
    FROM _rfair_left_to_stratum_3 AS rest
    INNER JOIN _rfair_slopes_3 AS fit USING (estimate)
    INNER JOIN _rfair_sums_by_stratum AS sums USING (family, stratum)
),

_rfair_changes_of_stratum_3 AS MATERIALIZED (
    SELECT
        family,
        estimate,
        stratum,
            later.x_effect - earlier.x_effect
                AS x,
            later.g_effect - earlier.g_effect
                AS g
    FROM _rfair_effects_of_stratum_3 AS later
        INNER JOIN _rfair_effects_of_stratum_2 AS earlier USING (family, estimate, stratum)
),

_rfair_moved_by_stratum_3 AS (
    SELECT
        changes.estimate,
        pairs.list,
        sum(pairs.share * changes.x) AS x,
        sum(pairs.share * changes.g) AS g
    FROM _rfair_lists_by_stratum AS pairs
    INNER JOIN _rfair_changes_of_stratum_3 AS changes USING (family, stratum)
    GROUP BY changes.estimate, pairs.list
),

_rfair_lists_after_stratum_3 AS MATERIALIZED (
    SELECT lists.* REPLACE (lists.x_effect - moved.x AS x_effect, lists.g_effect - moved.g AS g_effect)
    FROM _rfair_lists_after_rank_cell_3 AS lists
    LEFT JOIN _rfair_moved_by_stratum_3 AS moved USING (estimate, list)
)
-- A list's effect takes in its means of the terms, so that no review's terms need be centred.
SELECT
    lists.* REPLACE (
            lists.x_effect - (means.mean_1 * fit.x_slopes[1] + means.mean_2 * fit.x_slopes[2] + means.mean_3 * fit.x_slopes[3] + means.mean_4 * fit.x_slopes[4] + means.mean_5 * fit.x_slopes[5] + means.mean_6 * fit.x_slopes[6] + means.mean_7 * fit.x_slopes[7] + means.mean_8 * fit.x_slopes[8] + means.mean_9 * fit.x_slopes[9] + means.mean_10 * fit.x_slopes[10])
                AS x_effect,
            lists.g_effect - (means.mean_1 * fit.g_slopes[1] + means.mean_2 * fit.g_slopes[2] + means.mean_3 * fit.g_slopes[3] + means.mean_4 * fit.g_slopes[4] + means.mean_5 * fit.g_slopes[5] + means.mean_6 * fit.g_slopes[6] + means.mean_7 * fit.g_slopes[7] + means.mean_8 * fit.g_slopes[8] + means.mean_9 * fit.g_slopes[9] + means.mean_10 * fit.g_slopes[10])
                AS g_effect
    )
FROM _rfair_lists_after_stratum_3 AS lists
INNER JOIN query_table(list_terms) AS means USING (family, list)
INNER JOIN _rfair_slopes_3 AS fit USING (estimate)
    UNION ALL BY NAME
    SELECT * EXCLUDE (z) FROM _rfair_effects_of_rank_cell_3
    UNION ALL BY NAME
    SELECT * EXCLUDE (z) FROM _rfair_effects_of_stratum_3
UNION ALL BY NAME
SELECT * EXCLUDE (inverse) FROM _rfair_slopes_3;

-- The mean attention of each list, and its mean of each term of terms.jinja.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_list_terms(strata) AS TABLE
SELECT
    family,
    list,
        favg(coalesce(ln(among_all_1 / (1 - among_all_1)), ln(among_all_2 / (1 - among_all_2)), 0)) AS mean_1,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN ln(among_all_2 / (1 - among_all_2)) ELSE 0 END) AS mean_2,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN ln(among_all_1 / (1 - among_all_1)) * ln(among_all_1 / (1 - among_all_1)) ELSE 0 END) AS mean_3,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN ln(among_all_1 / (1 - among_all_1)) * ln(among_all_2 / (1 - among_all_2)) ELSE 0 END) AS mean_4,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN ln(among_all_2 / (1 - among_all_2)) * ln(among_all_2 / (1 - among_all_2)) ELSE 0 END) AS mean_5,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_1 ELSE 0 END) AS mean_6,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_2 ELSE 0 END) AS mean_7,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_1 * among_list_1 ELSE 0 END) AS mean_8,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_1 * among_list_2 ELSE 0 END) AS mean_9,
        favg(CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_2 * among_list_2 ELSE 0 END) AS mean_10,
    favg(x) AS mean_x,
    count(*) AS list_length
FROM query_table(strata)
GROUP BY family, list;

-- The rows of `strata`, each with its `rank_cell`. A ranker acts on a covariate's rank within a list, which bins
-- over all reviews miss. So each list is ranked by the attention that the terms predict, and a cell holds like
-- ranks in lists of like length. Labels alone predict nothing, and give one cell.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_rank_cells(strata, regression) AS TABLE
WITH _rfair_slopes AS MATERIALIZED (
    SELECT
        family,
        terms,
        slopes[1] AS slopes_1, slopes[2] AS slopes_2, slopes[3] AS slopes_3, slopes[4] AS slopes_4, slopes[5] AS slopes_5, slopes[6] AS slopes_6, slopes[7] AS slopes_7, slopes[8] AS slopes_8, slopes[9] AS slopes_9, slopes[10] AS slopes_10
    FROM query_table(regression)
),

_rfair_predicted AS (
    SELECT
        reviews.*,
        fit.terms > 0 AS has_terms,
        -- Rounding must break no tie.
        round((coalesce(ln(among_all_1 / (1 - among_all_1)), ln(among_all_2 / (1 - among_all_2)), 0) * fit.slopes_1 + CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN
ln(among_all_2 / (1 - among_all_2)) * fit.slopes_2 + ln(among_all_1 / (1 - among_all_1)) * ln(among_all_1 / (1 - among_all_1)) * fit.slopes_3 + ln(among_all_1 / (1 - among_all_1)) * ln(among_all_2 / (1 - among_all_2)) * fit.slopes_4 + ln(among_all_2 / (1 - among_all_2)) * ln(among_all_2 / (1 - among_all_2)) * fit.slopes_5 + among_list_1 * fit.slopes_6 + among_list_2 * fit.slopes_7 + among_list_1 * among_list_1 * fit.slopes_8 + among_list_1 * among_list_2 * fit.slopes_9 + among_list_2 * among_list_2 * fit.slopes_10
    ELSE 0 END), 12) AS prediction
    FROM query_table(strata) AS reviews
    INNER JOIN _rfair_slopes AS fit USING (family)
)

SELECT
    * EXCLUDE (has_terms, prediction),
    CASE
        WHEN NOT has_terms THEN 0
        ELSE
            256 * floor(log2(count(*) OVER (best_first ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)))
            + floor(4 * log2((rank() OVER best_first + count(*) OVER best_first) / 2) + 1e-9)
    END::SMALLINT AS rank_cell
FROM _rfair_predicted
WINDOW best_first AS (PARTITION BY family, list ORDER BY prediction DESC);

-- SELECT rfair_exposure(1) AS first, rfair_exposure(3) AS third;
--
--   first  third
--   1.0    0.5
CREATE OR REPLACE MACRO rfair_exposure("position") AS
CASE
    WHEN "position" < 1 THEN error('Positions start at 1. If yours are 0-based, add 1.')
    ELSE 1 / log2(1 + "position"::DOUBLE)
END;

COMMENT ON MACRO rfair_exposure IS 'The default attention of a position: 1 / log2(1 + position)';

-- What each review adds to its group's lift: the attention that it gets beyond its due, as a share
-- of all that the group is due. A group's contributions sum to its lift less 1.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_contributions(weighted_reviews, lifts, cut_offs, is_sliced, has_snapshots) AS TABLE
WITH _rfair_contributed AS (
    SELECT
        lifted.slice,
        reviews.group_by,
        lifted.query,
        reviews.item_id,
        reviews.snapshot,
        reviews.group_name,
        reviews.review_row AS source_row,
        reviews.position,
        reviews.got AS attention,
        reviews.due AS expected,
        (reviews.a) / nullif(lifted.expected, 0) AS contribution,
        depth.*
    FROM query_table(weighted_reviews) AS reviews
    INNER JOIN query_table(lifts) AS lifted ON reviews.estimate = lifted.estimate
    CROSS JOIN query_table(cut_offs) AS depth
)

SELECT COLUMNS(list_filter(*, lambda name: CASE name
        WHEN 'slice' THEN is_sliced
        WHEN 'snapshot' THEN has_snapshots OR list_contains(*, '_rfair_sign_rfair_snapshot')
        ELSE NOT starts_with(name, '_rfair_sign_')
    END))
    FROM _rfair_contributed
    LEFT JOIN (
        SELECT COLUMNS('^(item_id$|rfair_snapshot)') AS "_rfair_sign_\1" FROM query_table(weighted_reviews) LIMIT 0
    ) ON FALSE
ORDER BY try_cast(slice AS DOUBLE), slice, group_by, query, item_id, snapshot, position, source_row;

-- ARP: the share of a group's mixed pairs in which its member is on top.
--
-- A group's k members have n - place rows below each, and k(k - 1) / 2 of those pairs are within
-- the group, so no pair is visited. A ranking without a mixed pair for the group is left out.
-- A weight is 0 or 1.
--
-- shown:  scope  ranking_id  group_name  position  weight
--         0      1           A           1         1
--         0      1           B           2         1
--         0      1           A           3         1
--         0      1           A           4         1
--
-- FROM _rfair_flat_arp('shown', 'mean') ORDER BY group_name;
--
--   scope  group_name  arp
--   0      A           0.33
--   0      B           0.67
CREATE OR REPLACE MACRO _rfair_flat_arp(shown, pooling) AS TABLE
WITH _rfair_places AS (
    SELECT
        scope,
        ranking_id,
        group_name,
        weight,
        dense_rank() OVER (PARTITION BY ranking_id ORDER BY position ASC) AS place
    FROM query_table(shown)
),

_rfair_counts AS (
    SELECT
        scope,
        group_name,
        sum(weight) AS k,
        max(max(place)) OVER (PARTITION BY ranking_id) AS n,
        sum(weight * place) AS places
    FROM _rfair_places
    GROUP BY scope, ranking_id, group_name
)

SELECT
    scope,
    group_name,
    sum((k * n - places - k * (k - 1) / 2) / (k * (n - k)))
    / CASE WHEN pooling = 'sum' THEN 1 ELSE count(*) END AS arp
FROM _rfair_counts
WHERE k > 0 AND k < n
GROUP BY scope, group_name;

-- `sizes`, with each group's utility in the pools, shown or not: once for each ranking of a topic.
CREATE OR REPLACE MACRO _rfair_flat_group_merits(sizes, topics, pool_members) AS TABLE
WITH _rfair_merits AS (
    SELECT
        scope,
        group_name,
        sum(samples * weight * utility) AS merit
    FROM query_table(pool_members)
    INNER JOIN query_table(topics) USING (topic)
    GROUP BY scope, group_name
)

SELECT
    scope,
    group_name,
    members,
    rankings,
    coalesce(merit, 0) AS utility
FROM query_table(sizes)
SEMI JOIN query_table(topics) USING (scope)
LEFT JOIN _rfair_merits USING (scope, group_name);

-- For each scope and group: its members, shown or not, and the number of rankings to divide by.
-- The members are those of `catalog` with `from_catalog`, else the distinct candidates of the scope.
CREATE OR REPLACE MACRO _rfair_flat_group_sizes(ranked, rankings, catalog, from_catalog, pooling) AS TABLE
WITH _rfair_scopes AS (
    SELECT
        scope,
        CASE WHEN pooling = 'sum' THEN 1 ELSE count(*) END AS divisor
    FROM query_table(rankings)
    WHERE ranking_id IS NOT NULL
    GROUP BY scope
),

_rfair_catalog_sizes AS (
    SELECT
        group_name,
        sum(weight) AS members
    FROM query_table(catalog)
    GROUP BY group_name
),

_rfair_members AS (
    SELECT
        scope,
        group_name,
        count(DISTINCT candidate_id) + count(*) - count(candidate_id) AS members
    FROM query_table(ranked)
    WHERE NOT from_catalog
    GROUP BY scope, group_name
    UNION ALL
    SELECT
        scopes.scope,
        sizes.group_name,
        sizes.members
    FROM _rfair_scopes AS scopes
    CROSS JOIN _rfair_catalog_sizes AS sizes
)

SELECT
    scope,
    group_name,
    members,
    divisor AS rankings,
    NULL::DOUBLE AS utility
FROM _rfair_members
INNER JOIN _rfair_scopes USING (scope);

-- Rows that have a slice and a candidate_key, once for each of the candidate's groups: they gain
-- group_name and weight. Those are the catalog's or else the ranked rows', and NULL if it is not there.
CREATE OR REPLACE MACRO _rfair_flat_grouped(keyed, ranked, catalog, from_catalog) AS TABLE
WITH _rfair_memberships AS (
    SELECT
        NULL AS slice,
        candidate_key,
        group_name,
        weight
    FROM query_table(catalog)
    UNION ALL
    SELECT DISTINCT
        slice,
        candidate_key,
        group_name,
        1 AS weight
    FROM query_table(ranked)
    WHERE NOT from_catalog
)

SELECT
    keyed_rows.*,
    memberships.group_name,
    memberships.weight
FROM query_table(keyed) AS keyed_rows
LEFT JOIN _rfair_memberships AS memberships
    ON
        keyed_rows.candidate_key = memberships.candidate_key
        AND CASE WHEN NOT from_catalog THEN keyed_rows.slice END IS NOT DISTINCT FROM memberships.slice;

-- Each row with its ranking's scope and topic, a candidate_key, and the utility that it is judged
-- to have: 0 if it is not judged. A row without a candidate_id is a candidate of its own.
CREATE OR REPLACE MACRO _rfair_flat_judged_rows(ranked, rankings, judged, has_judgments) AS TABLE
-- The rows have passed so many checks that the planner would take them for the smallest table.
WITH _rfair_few_rankings AS (
    SELECT * FROM query_table(rankings)
    WHERE topic % 1 = 0 AND topic - topic = 0
),

_rfair_few_grades AS (
    SELECT * FROM query_table(judged)
    WHERE hash(query_key) % 1 = 0 AND hash(query_key) - hash(query_key) = 0
)

SELECT
    lists.scope,
    lists.topic,
    lists.slice,
    lists.is_counted,
    ranked_rows.* EXCLUDE (query_id, slice_by, utility),
    coalesce(
        CASE WHEN regexp_matches(typeof(ranked_rows.candidate_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((ranked_rows.candidate_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (ranked_rows.candidate_id)::VARCHAR END,
        concat(ranked_rows.ranking_id, chr(31), ranked_rows.position)
    ) AS candidate_key,
    CASE WHEN has_judgments THEN coalesce(grades.utility, 0) ELSE ranked_rows.utility END AS utility
FROM query_table(ranked) AS ranked_rows
INNER JOIN _rfair_few_rankings AS lists ON ranked_rows.ranking_id = lists.ranking_id
LEFT JOIN _rfair_few_grades AS grades
    ON
        has_judgments AND lists.query_key = grades.query_key
        AND CASE WHEN regexp_matches(typeof(ranked_rows.candidate_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((ranked_rows.candidate_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (ranked_rows.candidate_id)::VARCHAR END = grades.candidate_key;

-- A `message` for each way in which the judgments are unsound, or cannot be matched to the rankings.
CREATE OR REPLACE MACRO _rfair_flat_judgment_faults(ranked, rankings, judged) AS TABLE
WITH _rfair_queries_met AS (
    SELECT
        slice,
        min(query_key) AS example,
        bool_or(query_key IN (SELECT known.query_key FROM query_table(judged) AS known)) AS is_met
    FROM query_table(rankings)
    WHERE ranking_id IS NOT NULL
    GROUP BY slice
)

SELECT concat(
    'A judgment needs query_id, candidate_id and a utility from 0 up, but one has ',
    coalesce(query_key, 'NULL'), ', ', coalesce(candidate_key, 'NULL'), ' and ',
    coalesce(utility::VARCHAR, 'no number'), '. Correct it, or leave it out.'
) AS message
FROM query_table(judged)
WHERE query_key IS NULL OR candidate_key IS NULL OR NOT coalesce(utility >= 0 AND isfinite(utility), FALSE)
UNION ALL
SELECT concat(
    'Candidate ', candidate_key, ' is judged both ', min(utility), ' and ', max(utility), ' for query ', query_key,
    '. Keep one judgment.'
) AS message
FROM query_table(judged)
GROUP BY query_key, candidate_key
HAVING count(*) > 1
UNION ALL
SELECT concat(
    'Judgments are matched by candidate_id, which is missing at position ', position, ' of ranking ', ranking_id,
    '. Pass candidate_id.'
) AS message
FROM query_table(ranked)
WHERE candidate_id IS NULL
UNION ALL
SELECT concat(
    'The rankings and the judgments share no query', ' in the slice ' || slice, ': the first has queries such as ',
    example, ', and the second ',
    (SELECT coalesce('such as ' || min(known.query_key), 'none') FROM query_table(judged) AS known),
    '. Check query_id, and that the two belong together.'
) AS message
FROM _rfair_queries_met
WHERE is_met IS NOT TRUE
    UNION ALL
    SELECT concat('The query_id ', query_id, ' of the rankings has a leading or trailing zero, and the other table holds such ids as numbers, which lose theirs. Give both as text, as in Parquet or a frame, or, if none was lost, cast with ::VARCHAR.') AS message
    FROM query_table(ranked)
    -- With AND, the pattern would be tried first, on every row.
    WHERE typeof(query_id) = 'VARCHAR' AND CASE
        WHEN (SELECT NOT bool_and(query_is_text) FROM query_table(judged))
            THEN regexp_matches(query_id::VARCHAR, '^(0\d+|\d+\.\d*0)$')
    END
    UNION ALL
    SELECT concat('The query_id ', query_key, ' of the judgments has a leading or trailing zero, and the other table holds such ids as numbers, which lose theirs. Give both as text, as in Parquet or a frame, or, if none was lost, cast with ::VARCHAR.') AS message
    FROM query_table(judged)
    WHERE
        (SELECT regexp_matches(typeof(any_value(query_id)), 'INT|DOUBLE') FROM query_table(ranked))
        AND regexp_matches(query_key, '^(0\d+|\d+\.\d*0)$')
    UNION ALL
    SELECT concat('The candidate_id ', candidate_id, ' of the rankings has a leading or trailing zero, and the other table holds such ids as numbers, which lose theirs. Give both as text, as in Parquet or a frame, or, if none was lost, cast with ::VARCHAR.') AS message
    FROM query_table(ranked)
    -- With AND, the pattern would be tried first, on every row.
    WHERE typeof(candidate_id) = 'VARCHAR' AND CASE
        WHEN (SELECT NOT bool_and(candidate_is_text) FROM query_table(judged))
            THEN regexp_matches(candidate_id::VARCHAR, '^(0\d+|\d+\.\d*0)$')
    END
    UNION ALL
    SELECT concat('The candidate_id ', candidate_key, ' of the judgments has a leading or trailing zero, and the other table holds such ids as numbers, which lose theirs. Give both as text, as in Parquet or a frame, or, if none was lost, cast with ::VARCHAR.') AS message
    FROM query_table(judged)
    WHERE
        (SELECT regexp_matches(typeof(any_value(candidate_id)), 'INT|DOUBLE') FROM query_table(ranked))
        AND regexp_matches(candidate_key, '^(0\d+|\d+\.\d*0)$');

-- The mean over a topic's samples, and then over a scope's topics: scope, metric, group_name, value.
-- A NULL stands for an infinite value, and so makes the mean NULL. What does not count has no row.
CREATE OR REPLACE MACRO _rfair_flat_mean(measured, topics) AS TABLE
WITH _rfair_topic_means AS (
    SELECT
        topic,
        metric,
        group_name,
        CASE WHEN count(value) = count(*) THEN avg(value) END AS value
    FROM query_table(measured)
    GROUP BY topic, metric, group_name
)

SELECT
    scope,
    metric,
    group_name,
    CASE WHEN count(value) = count(*) THEN avg(value) END AS value
FROM _rfair_topic_means
INNER JOIN query_table(topics) USING (topic)
GROUP BY scope, metric, group_name;

-- A `message` for each reason why a query's own rows cannot serve as its pool.
CREATE OR REPLACE MACRO _rfair_flat_own_pool_faults(ranked, topics, needs_utility) AS TABLE
SELECT concat(
    'The samples of query ', query_key, ' are compared by candidate_id, which is missing in ranking ',
    min(ranking_id), '. Pass candidate_id.'
) AS message
FROM query_table(ranked)
INNER JOIN query_table(topics) USING (topic)
WHERE samples > 1 AND candidate_id IS NULL
GROUP BY query_key
UNION ALL
SELECT concat(
    'The metrics need a utility from 0 up, but it is ', coalesce(utility::VARCHAR, 'missing'), ' at position ',
    position, ' of ranking ', ranking_id, '. Pass judgments, or utility.'
) AS message
FROM query_table(ranked)
WHERE needs_utility AND NOT coalesce(utility >= 0, FALSE)
UNION ALL
SELECT concat(
    'Candidate ', candidate_id::VARCHAR, ' has a utility of both ', min(utility), ' and ', max(utility), ' for query ',
    query_key, '. Give it one, or pass judgments.'
) AS message
FROM query_table(ranked)
INNER JOIN query_table(topics) USING (topic)
WHERE needs_utility AND samples > 1 AND candidate_id IS NOT NULL
GROUP BY topic, query_key, candidate_id
HAVING min(utility) != max(utility);

-- Those of the `chosen` metrics that the input allows: metric, place.
-- Some need a utility or a click rate from 0 to 1 on every shown row, or whole memberships. Without
-- it they are left out, or, where the caller named them or that input, it is an error.
CREATE OR REPLACE MACRO _rfair_flat_possible(
    ranked, catalog, chosen, metrics_named, utility_named, clicks_named, has_judgments
) AS TABLE
WITH _rfair_unusable AS (
    SELECT
            min(
                CASE WHEN NOT coalesce(utility BETWEEN 0 AND 1, FALSE) THEN {
                    'ranking': ranking_id, 'position': position, 'value': utility
                } END
            ) AS bad_utility,
            min(
                CASE WHEN NOT coalesce(clicks BETWEEN 0 AND 1, FALSE) THEN {
                    'ranking': ranking_id, 'position': position, 'value': clicks
                } END
            ) AS bad_clicks
    FROM query_table(ranked)
    WHERE is_shown AND is_counted AND list_has_any(chosen, ['EXPU', 'EXPRU', 'ERBR', 'IAA'])
),

_rfair_split AS (
    SELECT min(concat('candidate ', candidate_key, ' has ', weight, ' in group ', group_name)) AS bad_weight
    FROM query_table(catalog)
    WHERE weight NOT IN (0, 1)
),

_rfair_chosen AS (
    SELECT DISTINCT unnest(chosen) AS metric
)

SELECT
    metric,
    list_position(chosen, metric) AS place
FROM _rfair_chosen
CROSS JOIN _rfair_unusable
CROSS JOIN _rfair_split
WHERE CASE
        WHEN bad_utility IS NOT NULL AND (metric = 'IAA' OR (NOT has_judgments AND list_contains(['EXPU', 'EXPRU', 'ERBR'], metric)))
            THEN CASE WHEN metrics_named OR utility_named THEN error(concat(
                metric, ' needs utility from 0 to 1, but it is ',
                coalesce(bad_utility['value']::VARCHAR, 'missing'), ' at position ',
                bad_utility['position'], ' of ranking ', bad_utility['ranking'],
                '. Pass utility on that scale, or choose another metric.'
            )) ELSE FALSE END
        WHEN bad_clicks IS NOT NULL AND metric = 'EXPRU'
            THEN CASE WHEN metrics_named OR clicks_named THEN error(concat(
                metric, ' needs clicks from 0 to 1, but it is ',
                coalesce(bad_clicks['value']::VARCHAR, 'missing'), ' at position ',
                bad_clicks['position'], ' of ranking ', bad_clicks['ranking'],
                '. Pass clicks on that scale, or choose another metric.'
            )) ELSE FALSE END
    WHEN bad_weight IS NOT NULL AND list_contains(['ARP', 'rND', 'rKL'], metric)
        THEN CASE WHEN metrics_named THEN error(concat(
            metric, ' needs whole memberships, but ', bad_weight, '. Make each 0 or 1, or choose another metric.'
        )) ELSE FALSE END
    ELSE TRUE
END;

-- rND and rKL (Yang and Stoyanovich, 2017) of each ranking and group: topic, group_name, metric, value.
--
-- At every tenth place i that is shown, c of the group's k members are above, of n candidates in all.
-- With the group first c would be least(i, k), and with it last greatest(i - (n - k), 0). A ranking
-- in which no order would make a difference to the group has no row.
CREATE OR REPLACE MACRO _rfair_flat_rnd(ranked) AS TABLE
WITH _rfair_places AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        weight,
        exposure,
        is_shown,
        dense_rank() OVER (PARTITION BY ranking_id ORDER BY position ASC) AS place
    FROM query_table(ranked)
),

_rfair_tens AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        (place + 9) // 10 * 10 AS i,
        sum(weight) AS members,
        max(place) AS last_place,
        max(exposure) FILTER (place % 10 = 0 AND is_shown) AS tenth_exposure
    FROM _rfair_places
    GROUP BY topic, ranking_id, group_name, i
),

_rfair_sizes AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        sum(members) AS k,
        max(max(last_place)) OVER (PARTITION BY ranking_id) AS n
    FROM _rfair_tens
    GROUP BY topic, ranking_id, group_name
),

_rfair_stops AS (
    SELECT
        ranking_id,
        i,
        tenth_exposure AS exposure
    FROM _rfair_tens
    WHERE tenth_exposure IS NOT NULL
    GROUP BY ALL
),

_rfair_prefixes AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        i,
        k,
        n,
        exposure,
        sum(coalesce(members, 0)) OVER (PARTITION BY ranking_id, group_name ORDER BY i ASC) AS c
    FROM _rfair_sizes
    INNER JOIN _rfair_stops USING (ranking_id)
    LEFT JOIN _rfair_tens USING (topic, ranking_id, group_name, i)
    WHERE k > 0 AND k < n AND i < n
)

-- The unit of the divergence cancels.
SELECT
    topic,
    group_name,
    unnest(['rND', 'rKL']) AS metric,
    unnest([
            sum(exposure * abs(c / i - k / n)) / greatest(sum(exposure * abs(least(i, k) / i - k / n)), sum(exposure * abs(greatest(i - (n - k), 0) / i - k / n))),
            sum(exposure * (CASE WHEN c / i > 0 THEN (c / i) * ln((c / i) / abs(nullif(k / n, 0))) ELSE 0 END + CASE WHEN (i - c) / i > 0 THEN ((i - c) / i) * ln(((i - c) / i) / abs(nullif((n - k) / n, 0))) ELSE 0 END)) / greatest(sum(exposure * (CASE WHEN least(i, k) / i > 0 THEN (least(i, k) / i) * ln((least(i, k) / i) / abs(nullif(k / n, 0))) ELSE 0 END + CASE WHEN (i - least(i, k)) / i > 0 THEN ((i - least(i, k)) / i) * ln(((i - least(i, k)) / i) / abs(nullif((n - k) / n, 0))) ELSE 0 END)), sum(exposure * (CASE WHEN greatest(i - (n - k), 0) / i > 0 THEN (greatest(i - (n - k), 0) / i) * ln((greatest(i - (n - k), 0) / i) / abs(nullif(k / n, 0))) ELSE 0 END + CASE WHEN (i - greatest(i - (n - k), 0)) / i > 0 THEN ((i - greatest(i - (n - k), 0)) / i) * ln(((i - greatest(i - (n - k), 0)) / i) / abs(nullif((n - k) / n, 0))) ELSE 0 END)))
    ]) AS value
FROM _rfair_prefixes
GROUP BY topic, ranking_id, group_name
HAVING sum(exposure) > 0;

-- A `message` for each way in which the rows of flat rankings contradict each other.
CREATE OR REPLACE MACRO _rfair_flat_row_faults(ranked, rankings, has_groups) AS TABLE
-- Sorted hashes find the suspects cheaply.
WITH _rfair_row_hashes AS (
    SELECT hash(ranking_id, candidate_id) AS suspect
    FROM query_table(ranked)
    WHERE candidate_id IS NOT NULL
),

_rfair_repeats AS (
    SELECT suspect FROM _rfair_row_hashes
    QUALIFY suspect = lag(suspect) OVER (ORDER BY suspect)
),

_rfair_labels_used AS (
    SELECT DISTINCT group_name FROM query_table(ranked)
    WHERE has_groups
)

SELECT concat(
    'Candidate ', candidate_id::VARCHAR, ' is twice in ranking ', ranking_id, ', at positions ', min(position), ' and ',
    max(position), '. Keep one row, or check ranking_id and candidate_id.'
) AS message
FROM query_table(ranked)
WHERE candidate_id IS NOT NULL AND hash(ranking_id, candidate_id) IN (SELECT suspect FROM _rfair_repeats)
GROUP BY ranking_id, candidate_id
HAVING count(*) > 1
UNION ALL
SELECT concat(
    'Candidate ', candidate_id::VARCHAR, ' is in two groups, ', min(group_name), ' and ', max(group_name),
    '. Give it one, check candidate_id, or pass candidates and membership.'
) AS message
FROM query_table(ranked)
WHERE has_groups AND candidate_id IS NOT NULL
GROUP BY slice_by, candidate_id
HAVING min(group_name) != max(group_name)
UNION ALL
SELECT concat(
        'The group ', group_name, ' is a list, held as text. ',
        'To count a candidate in several groups, give it a row for each in candidates, and pass membership, its weight in each: group_by := ''unnest(tags::VARCHAR[])'', membership := ''1 / len(tags::VARCHAR[])''.'
    ) AS message
FROM _rfair_labels_used
WHERE regexp_full_match(group_name, '\[\s*([''"].*[''"]|[[:alpha:]].*,.*)\s*\]')
UNION ALL
SELECT CASE
    WHEN min(slice) != max(slice)
        THEN concat(
            'A ranking lies in one slice, but slice_by is both ', min(slice), ' and ', max(slice), ' in ranking ',
            ranking_id, '. If each slice has its own rankings, say so in ranking_id, as in concat(filename, '' '', ',
            'ranking_id).'
        )
    ELSE concat(
        'A ranking answers one query, but query_id is both ', min(query_key), ' and ', max(query_key),
        ' in ranking ', ranking_id, '. Check ranking_id and query_id.'
    )
END AS message
FROM query_table(rankings)
WHERE ranking_id IS NOT NULL
GROUP BY ranking_id
HAVING count(*) > 1
UNION ALL
SELECT concat('query_id is missing in ranking ', min(ranking_id) FILTER (lacks_query), '. Fill it in.') AS message
FROM query_table(rankings)
WHERE ranking_id IS NOT NULL
HAVING bool_or(lacks_query) AND NOT bool_and(lacks_query);

-- A row per ranking: ranking_id, slice, query_key, lacks_query, is_counted, scope, topic.
--
-- A scope is what one result covers, and a topic is a query within it. A ranking without a query is
-- its own. With judgments, a query counts only if something is relevant to it, and if it has no
-- ranking it gets an empty one, with a NULL id.
CREATE OR REPLACE MACRO _rfair_flat_scoped(ranked, judged, has_judgments, is_sliced, per_ranking, per_query) AS TABLE
WITH _rfair_lists AS (
    SELECT DISTINCT
        ranking_id,
        query_id,
        slice_by
    FROM query_table(ranked)
),

_rfair_answers AS (
    SELECT
        ranking_id,
        CASE WHEN is_sliced THEN coalesce(CASE WHEN regexp_matches(typeof(slice_by), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((slice_by)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (slice_by)::VARCHAR END, 'unknown') END AS slice,
        coalesce(CASE WHEN regexp_matches(typeof(query_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((query_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (query_id)::VARCHAR END, CASE WHEN regexp_matches(typeof(ranking_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((ranking_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (ranking_id)::VARCHAR END) AS query_key,
        query_id IS NULL AS lacks_query
    FROM _rfair_lists
),

_rfair_answerable AS (
    SELECT DISTINCT query_key FROM query_table(judged)
    WHERE utility > 0
),

_rfair_unanswered AS (
    SELECT
        slices.slice,
        queries.query_key
    FROM (SELECT DISTINCT slice FROM _rfair_answers) AS slices
    CROSS JOIN _rfair_answerable AS queries
    WHERE NOT per_ranking
    EXCEPT
    SELECT
        slice,
        query_key
    FROM _rfair_answers
)

SELECT
    *,
    NOT has_judgments OR query_key IN (SELECT answerable.query_key FROM _rfair_answerable AS answerable) AS is_counted,
    dense_rank() OVER (
        ORDER BY
            try_cast(slice AS DOUBLE) ASC NULLS LAST, slice ASC, CASE WHEN per_ranking THEN ranking_id END ASC,
            CASE WHEN per_query THEN try_cast(query_key AS DOUBLE) END ASC NULLS LAST,
            CASE WHEN per_query THEN query_key END ASC
    ) AS scope,
    dense_rank() OVER (ORDER BY try_cast(slice AS DOUBLE) ASC NULLS LAST, slice ASC, CASE WHEN per_ranking THEN ranking_id END ASC, query_key ASC) AS topic
FROM (
    SELECT * FROM _rfair_answers
    UNION ALL BY NAME
    SELECT * FROM _rfair_unanswered
) AS rankings;

-- For each ranking, and each group that it shows or that has a target: topic, ranking_id, group_name,
-- share (of the shown candidates), heeded_share (of TREC's attention), target_share, and skew.
CREATE OR REPLACE MACRO _rfair_flat_shown_shares(shown, targets) AS TABLE
WITH _rfair_amounts AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        sum(weight) AS members,
        sum(weight / log2(greatest(position, 2))) AS heed
    FROM query_table(shown)
    WHERE weight > 0
    GROUP BY topic, ranking_id, group_name
),

_rfair_rankings AS (
    SELECT DISTINCT
        topic,
        ranking_id
    FROM _rfair_amounts
),

_rfair_aims AS (
    SELECT
        topic,
        ranking_id,
        group_name,
        share AS aim
    FROM _rfair_rankings
    INNER JOIN query_table(targets) USING (topic)
    WHERE share > 0
)

SELECT
    topic,
    ranking_id,
    group_name,
    coalesce(members, 0) / sum(members) OVER (PARTITION BY ranking_id) AS share,
    coalesce(heed, 0) / sum(heed) OVER (PARTITION BY ranking_id) AS heeded_share,
    coalesce(aim, 0) AS target_share,
    ln(abs(nullif(share, 0) / aim)) AS skew
FROM _rfair_amounts
FULL JOIN _rfair_aims USING (topic, ranking_id, group_name);

-- The seven group metrics that are sums over positions: scope, group_name, metric, value.
--
-- `rankings` is what to divide a sum by. A group's utility is that of `pool` or, where that is
-- NULL, of its shown rows.
--
-- shown:  scope  group_name  weight  position  exposure  utility  clicks
--         0      A           1       1         1.0       1        1
--         0      B           1       2         0.63      1        1
--         0      A           1       3         0.5       1        1
--
-- pool:  scope  group_name  members  rankings  utility
--        0      A           2        1         NULL
--        0      B           1        1         2
--        0      C           1        1         NULL
--
-- SELECT metric, group_name, value FROM _rfair_flat_sums('shown', 'pool', 0.1, 0.5)
-- WHERE metric IN ('EXP', 'EXPU') ORDER BY ALL;
--
--   metric  group_name  value
--   EXP     A           0.75
--   EXP     B           0.63
--   EXP     C           0.0
--   EXPU    A           0.75
--   EXPU    B           0.315
--   EXPU    C           NULL
CREATE OR REPLACE MACRO _rfair_flat_sums(shown, pool, p, decay) AS TABLE
WITH _rfair_sums AS (
    SELECT
        scope,
        group_name,
        sum(weight * exposure) AS exposure,
        sum(weight * utility) AS utility,
        sum(weight * clicks) AS clicks,
        100 * p * sum(weight * pow(1 - p, position - 1)) AS geometric,
        (1 - decay) * sum(weight * pow(decay, position - 1)) AS rank_biased
    FROM query_table(shown)
    GROUP BY scope, group_name
),

_rfair_metrics AS (
    SELECT
        sizes.scope,
        sizes.group_name,
        nullif(coalesce(sizes.utility, sums.utility), 0) AS merit,
        coalesce(sums.exposure, 0) / nullif(sizes.members, 0) / sizes.rankings AS exp,
        coalesce(sums.exposure, 0) / merit AS expu,
        coalesce(sums.clicks, 0) / merit AS expru,
        coalesce(sums.geometric, 0) / nullif(sizes.members, 0) / sizes.rankings AS awrf,
        coalesce(sums.rank_biased, 0) / sizes.rankings AS erbe,
        erbe / nullif(sizes.members, 0) AS erbp,
        coalesce(sums.rank_biased, 0) / merit AS erbr
    FROM query_table(pool) AS sizes
    LEFT JOIN _rfair_sums AS sums ON sizes.scope = sums.scope AND sizes.group_name = sums.group_name
)

SELECT
    scope,
    group_name,
    unnest(['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR']) AS metric,
    unnest([exp, expu, expru, awrf, erbe, erbp, erbr]) AS value
FROM _rfair_metrics;

-- The pool of each topic, judged or else its own rows: topic, slice, candidate_key, utility.
CREATE OR REPLACE MACRO _rfair_flat_topic_pools(ranked, topics, judged, has_judgments) AS TABLE
SELECT
    topic,
    slice,
    candidate_key,
    utility
FROM query_table(topics)
INNER JOIN query_table(judged) USING (query_key)
UNION ALL
SELECT
    topic,
    slice,
    candidate_key,
    max(utility) AS utility
FROM query_table(ranked)
WHERE NOT has_judgments
GROUP BY topic, slice, candidate_key;

-- A row without an option says what the macro gives. An option without a default is required.
--
-- FROM rfair_help() WHERE macro = 'rfair_summary' AND option = 'alpha';
--
--   macro          option  default  meaning
--   rfair_summary  alpha   0.05     The level of significance.
CREATE OR REPLACE MACRO rfair_help() AS TABLE
SELECT help.* FROM (
    VALUES
    ('rfair_bin', NULL, NULL, 'A label for the bin that holds a value; bins include their upper edge.'),
    ('rfair_check', NULL, NULL, 'Each kind of problem in the input, with its count and an example.'),
    ('rfair_check', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_check', 'group_by', 'NULL', 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_check', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_check', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_check', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_check', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_check', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_check', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_check', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_check', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_check', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_check', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_check', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_check', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_check', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_check', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_check', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_compare', NULL, NULL, 'How each lift differs between each slice and a baseline.'),
    ('rfair_compare', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_compare', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_compare', 'slice_by', NULL, 'Measure apart the lists that share each value of this.'),
    ('rfair_compare', 'baseline', NULL, 'The slice, or the order, to compare the others with.'),
    ('rfair_compare', 'queries', 'NULL', 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_compare', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_compare', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_compare', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_compare', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_compare', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_compare', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_compare', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_compare', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_compare', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_compare', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_compare', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_compare', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_compare', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_compare', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_compare', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_compare', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_compare', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_compare', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_compare', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_compare', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_compare', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_compare', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_compare', 'totals', 'NULL', 'For first pages: how many reviews of each kind an item has, as total.'),
    ('rfair_compare', 'review_count', 'NULL', 'How many written reviews an item has in all, if not its review_count.'),
    ('rfair_compare', 'alpha', '0.05', 'The level of significance.'),
    ('rfair_compare', 'min_effect', '0.05', 'A lift this near 1 is negligible.'),
    ('rfair_compare', 'min_reviews', '20', 'A smaller group gets no verdict.'),
    ('rfair_compare_runs', NULL, NULL, 'Whether a run is better or fairer than another.'),
    ('rfair_compare_runs', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_compare_runs', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_compare_runs', 'slice_by', NULL, 'What tells the runs apart.'),
    ('rfair_compare_runs', 'baseline', NULL, 'The run to compare the others with.'),
    ('rfair_compare_runs', 'ranking_id', '''ranking_id''', 'The list that a row belongs to; 1 makes one list.'),
    ('rfair_compare_runs', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_compare_runs', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_compare_runs', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_compare_runs', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_compare_runs', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_compare_runs', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_compare_runs', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_compare_runs', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_compare_runs', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_compare_runs', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_compare_runs', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_compare_runs', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_compare_runs', 'candidate_id', 'NULL', 'What is ranked, if not the column candidate_id.'),
    ('rfair_compare_runs', 'clicks', 'NULL', 'EXPRU''s click rate, if not the column clicks.'),
    ('rfair_compare_runs', 'candidates', 'NULL', 'The whole pool, with each candidate''s group.'),
    ('rfair_compare_runs', 'membership', 'NULL', 'The weight of a row of candidates, who may have several groups.'),
    ('rfair_compare_runs', 'query_id', 'NULL', 'What a ranking answers, if not the column query_id.'),
    ('rfair_compare_runs', 'judgments', 'NULL', 'Qrels, or a table of query_id, candidate_id and utility.'),
    ('rfair_compare_runs', 'metric', 'NULL', 'By default, those of EXP, EXPU, EXPRU, AWRF, ERBE, ERBP, ERBR, ARP, NDKL and IAA that the data allows. Also nDCG, EED, EER, EEL, GroupEED, GroupEER, GroupEEL, TrecAWRF, Gini, Coverage, Entropy, MinSkew and MaxSkew, and for each group Skew, rND and rKL.'),
    ('rfair_compare_runs', 'p', '0.1', 'AWRF''s attention at the top.'),
    ('rfair_compare_runs', 'decay', '0.9', 'The patience in ERBE, ERBP, ERBR and expected exposure.'),
    ('rfair_compare_runs', 'stop', '0.0', 'Expected exposure''s chance to stop at a relevant candidate.'),
    ('rfair_compare_runs', 'target', 'NULL', 'The groups'' shares for NDKL, TrecAWRF and Skew, as in MAP {''a'': 0.3, ''b'': 0.7}.'),
    ('rfair_compare_runs', 'pooling', '''mean''', 'How rankings are combined. One of: mean, sum.'),
    ('rfair_compare_runs', 'combo', 'NULL', 'MinMaxRatio, MaxMinRatio, MaxMinDiff, MaxAbsDiff, MeanAbsDev, LTwo or Variance. By default, all.'),
    ('rfair_discover', NULL, NULL, 'The subgroups whose exposure stands out, among all that some attributes make.'),
    ('rfair_discover', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_discover', 'attributes', NULL, 'What subgroups are made of: expressions on the review, reviewer or item.'),
    ('rfair_discover', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_discover', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_discover', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_discover', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_discover', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_discover', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_discover', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_discover', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_discover', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_discover', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_discover', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_discover', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_discover', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_discover', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_discover', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_discover', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_discover', 'alpha', '0.05', 'The level of significance.'),
    ('rfair_discover', 'min_effect', '0.05', 'A lift this near 1 is negligible.'),
    ('rfair_discover', 'min_reviews', '20', 'A smaller group gets no verdict.'),
    ('rfair_discover', 'depth', '2', 'A subgroup fixes up to N attributes: 1 to 3.'),
    ('rfair_discover', 'max_results', '20', 'How many subgroups get the full tests.'),
    ('rfair_distance_km', NULL, NULL, 'Great-circle distance between two points, in km.'),
    ('rfair_estimate', NULL, NULL, 'The lift of each group among all reviews, from the labels of a sample.'),
    ('rfair_estimate', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_estimate', 'labels', NULL, 'The table of rfair_sample, with labels filled in from the top.'),
    ('rfair_estimate', 'group_by', NULL, 'The column of the labels, or an expression on it.'),
    ('rfair_estimate', 'queries', 'NULL', 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_estimate', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_estimate', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_estimate', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_estimate', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_estimate', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_estimate', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_estimate', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_estimate', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_estimate', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_estimate', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_estimate', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_estimate', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_estimate', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_estimate', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_estimate', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_estimate', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_estimate', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_estimate', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_estimate', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_estimate', 'guess', 'NULL', 'A cheap label that every review has, such as stars. A sample does not show it.'),
    ('rfair_estimate', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_estimate', 'alpha', '0.05', 'The level of significance.'),
    ('rfair_estimate', 'min_effect', '0.05', 'A lift this near 1 is negligible.'),
    ('rfair_explain', NULL, NULL, 'The part of each gap that one or two covariates do not account for.'),
    ('rfair_explain', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_explain', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_explain', 'given', NULL, 'A covariate that may account for a gap; two at most.'),
    ('rfair_explain', 'queries', 'NULL', 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_explain', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_explain', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_explain', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_explain', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_explain', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_explain', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_explain', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_explain', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_explain', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_explain', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_explain', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_explain', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_explain', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_explain', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_explain', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_explain', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_explain', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_explain', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_explain', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_explain', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_explain', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_explain', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_explain', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_explain', 'alpha', '0.05', 'The level of significance.'),
    ('rfair_explain', 'min_effect', '0.05', 'A lift this near 1 is negligible.'),
    ('rfair_explain', 'min_reviews', '20', 'A smaller group gets no verdict.'),
    ('rfair_exposure', NULL, NULL, 'The default attention of a position: 1 / log2(1 + position).'),
    ('rfair_exposures', NULL, NULL, 'What each review adds to the lift of its group.'),
    ('rfair_exposures', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_exposures', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_exposures', 'queries', 'NULL', 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_exposures', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_exposures', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_exposures', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_exposures', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_exposures', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_exposures', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_exposures', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_exposures', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_exposures', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_exposures', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_exposures', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_exposures', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_exposures', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_exposures', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_exposures', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_exposures', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_exposures', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_exposures', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_exposures', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_exposures', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_exposures', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_exposures', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_exposures', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_group_metrics', NULL, NULL, 'The fairness metrics of flat rankings, for each group.'),
    ('rfair_group_metrics', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_group_metrics', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_group_metrics', 'ranking_id', '''ranking_id''', 'The list that a row belongs to; 1 makes one list.'),
    ('rfair_group_metrics', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_group_metrics', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_group_metrics', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_group_metrics', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_group_metrics', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_group_metrics', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_group_metrics', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_group_metrics', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_group_metrics', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_group_metrics', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_group_metrics', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_group_metrics', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_group_metrics', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_group_metrics', 'candidate_id', 'NULL', 'What is ranked, if not the column candidate_id.'),
    ('rfair_group_metrics', 'clicks', 'NULL', 'EXPRU''s click rate, if not the column clicks.'),
    ('rfair_group_metrics', 'candidates', 'NULL', 'The whole pool, with each candidate''s group.'),
    ('rfair_group_metrics', 'membership', 'NULL', 'The weight of a row of candidates, who may have several groups.'),
    ('rfair_group_metrics', 'query_id', 'NULL', 'What a ranking answers, if not the column query_id.'),
    ('rfair_group_metrics', 'judgments', 'NULL', 'Qrels, or a table of query_id, candidate_id and utility.'),
    ('rfair_group_metrics', 'metric', 'NULL', 'By default, those of EXP, EXPU, EXPRU, AWRF, ERBE, ERBP, ERBR, ARP, NDKL and IAA that the data allows. Also nDCG, EED, EER, EEL, GroupEED, GroupEER, GroupEEL, TrecAWRF, Gini, Coverage, Entropy, MinSkew and MaxSkew, and for each group Skew, rND and rKL.'),
    ('rfair_group_metrics', 'p', '0.1', 'AWRF''s attention at the top.'),
    ('rfair_group_metrics', 'decay', '0.9', 'The patience in ERBE, ERBP, ERBR and expected exposure.'),
    ('rfair_group_metrics', 'stop', '0.0', 'Expected exposure''s chance to stop at a relevant candidate.'),
    ('rfair_group_metrics', 'target', 'NULL', 'The groups'' shares for NDKL, TrecAWRF and Skew, as in MAP {''a'': 0.3, ''b'': 0.7}.'),
    ('rfair_group_metrics', 'pooling', '''mean''', 'How rankings are combined. One of: mean, sum.'),
    ('rfair_group_metrics', 'per_ranking', 'FALSE', 'Measure each ranking apart.'),
    ('rfair_group_metrics', 'per_query', 'FALSE', 'Measure each query apart.'),
    ('rfair_help', NULL, NULL, 'Each macro and its options, with their defaults and meanings.'),
    ('rfair_item_fairness', NULL, NULL, 'Exposure, treatment and WRE of each group in each item.'),
    ('rfair_item_fairness', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_item_fairness', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_item_fairness', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_item_fairness', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_item_fairness', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_item_fairness', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_item_fairness', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_item_fairness', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_item_fairness', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_item_fairness', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_item_fairness', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_item_fairness', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_item_fairness', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_item_fairness', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_item_fairness', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_item_fairness', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_item_fairness', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_item_fairness', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_item_fairness', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_item_fairness', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_item_fairness', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_item_fairness', 'with_wre', 'TRUE', 'Compute WRE.'),
    ('rfair_metrics', NULL, NULL, 'The fairness and quality of flat rankings, a number a metric.'),
    ('rfair_metrics', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_metrics', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_metrics', 'ranking_id', '''ranking_id''', 'The list that a row belongs to; 1 makes one list.'),
    ('rfair_metrics', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_metrics', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_metrics', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_metrics', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_metrics', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_metrics', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_metrics', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_metrics', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_metrics', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_metrics', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_metrics', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_metrics', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_metrics', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_metrics', 'candidate_id', 'NULL', 'What is ranked, if not the column candidate_id.'),
    ('rfair_metrics', 'clicks', 'NULL', 'EXPRU''s click rate, if not the column clicks.'),
    ('rfair_metrics', 'candidates', 'NULL', 'The whole pool, with each candidate''s group.'),
    ('rfair_metrics', 'membership', 'NULL', 'The weight of a row of candidates, who may have several groups.'),
    ('rfair_metrics', 'query_id', 'NULL', 'What a ranking answers, if not the column query_id.'),
    ('rfair_metrics', 'judgments', 'NULL', 'Qrels, or a table of query_id, candidate_id and utility.'),
    ('rfair_metrics', 'metric', 'NULL', 'By default, those of EXP, EXPU, EXPRU, AWRF, ERBE, ERBP, ERBR, ARP, NDKL and IAA that the data allows. Also nDCG, EED, EER, EEL, GroupEED, GroupEER, GroupEEL, TrecAWRF, Gini, Coverage, Entropy, MinSkew and MaxSkew, and for each group Skew, rND and rKL.'),
    ('rfair_metrics', 'p', '0.1', 'AWRF''s attention at the top.'),
    ('rfair_metrics', 'decay', '0.9', 'The patience in ERBE, ERBP, ERBR and expected exposure.'),
    ('rfair_metrics', 'stop', '0.0', 'Expected exposure''s chance to stop at a relevant candidate.'),
    ('rfair_metrics', 'target', 'NULL', 'The groups'' shares for NDKL, TrecAWRF and Skew, as in MAP {''a'': 0.3, ''b'': 0.7}.'),
    ('rfair_metrics', 'pooling', '''mean''', 'How rankings are combined. One of: mean, sum.'),
    ('rfair_metrics', 'per_ranking', 'FALSE', 'Measure each ranking apart.'),
    ('rfair_metrics', 'per_query', 'FALSE', 'Measure each query apart.'),
    ('rfair_metrics', 'combo', 'NULL', 'MinMaxRatio, MaxMinRatio, MaxMinDiff, MaxAbsDiff, MeanAbsDev, LTwo or Variance. By default, all.'),
    ('rfair_perceived', NULL, NULL, 'The mean of a value, such as stars, as readers see it, beside that of the reviews in hand.'),
    ('rfair_perceived', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_perceived', 'value', NULL, 'What readers take away, such as stars.'),
    ('rfair_perceived', 'per_item', 'FALSE', 'Give a row for each item.'),
    ('rfair_perceived', 'totals', 'NULL', 'For first pages: how many reviews of each kind an item has, as total.'),
    ('rfair_perceived', 'review_count', 'NULL', 'How many written reviews an item has in all, if not its review_count.'),
    ('rfair_perceived', 'queries', 'NULL', 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_perceived', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_perceived', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_perceived', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_perceived', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_perceived', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_perceived', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_perceived', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_perceived', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_perceived', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_perceived', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_perceived', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_perceived', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_perceived', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_perceived', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_perceived', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_perceived', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_perceived', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_perceived', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_perceived', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_perceived', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_perceived', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_profile', NULL, NULL, 'The lift at the depths 1, 3, 10 and whole lists, with counts of reviews.'),
    ('rfair_profile', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_profile', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_profile', 'queries', 'NULL', 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_profile', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_profile', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_profile', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_profile', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_profile', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_profile', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_profile', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_profile', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_profile', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_profile', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_profile', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_profile', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_profile', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_profile', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_profile', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_profile', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_profile', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_profile', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_profile', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_profile', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_profile', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_profile', 'totals', 'NULL', 'For first pages: how many reviews of each kind an item has, as total.'),
    ('rfair_profile', 'review_count', 'NULL', 'How many written reviews an item has in all, if not its review_count.'),
    ('rfair_profile', 'alpha', '0.05', 'The level of significance.'),
    ('rfair_profile', 'min_effect', '0.05', 'A lift this near 1 is negligible.'),
    ('rfair_profile', 'min_reviews', '20', 'A smaller group gets no verdict.'),
    ('rfair_query_fairness', NULL, NULL, 'The item-level measures of each group, weighted over each query.'),
    ('rfair_query_fairness', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_query_fairness', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_query_fairness', 'queries', NULL, 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_query_fairness', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_query_fairness', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_query_fairness', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_query_fairness', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_query_fairness', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_query_fairness', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_query_fairness', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_query_fairness', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_query_fairness', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_query_fairness', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_query_fairness', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_query_fairness', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_query_fairness', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_query_fairness', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_query_fairness', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_query_fairness', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_query_fairness', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_query_fairness', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_query_fairness', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_query_fairness', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_query_fairness', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_query_fairness', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_query_fairness', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_query_fairness', 'normalize', '''count''', 'What the query level divides by. One of: count, exposure.'),
    ('rfair_query_fairness', 'with_wre', 'TRUE', 'Compute WRE.'),
    ('rfair_rank_items', NULL, NULL, 'Ranks items as a query would, in the form that `queries` takes.'),
    ('rfair_rank_items', 'items', NULL, 'The items to rank.'),
    ('rfair_rank_items', 'order_by', NULL, 'Ranks the items, as in "stars desc".'),
    ('rfair_rank_items', 'item_id', '''item_id''', 'The key of the items.'),
    ('rfair_rank_items', 'filter_by', 'NULL', 'The items that a query returns.'),
    ('rfair_rank_items', 'name', 'NULL', 'A query''s label, if not the text of its order.'),
    ('rfair_rank_items', 'near', 'NULL', 'Gives a query a distance column, in km.'),
    ('rfair_rank_items', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_ranking', NULL, NULL, 'Each review with its position and groups, as a source for the other macros.'),
    ('rfair_ranking', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_ranking', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_ranking', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_ranking', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_ranking', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_ranking', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_ranking', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_ranking', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_ranking', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_ranking', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_ranking', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_ranking', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_ranking', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_ranking', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_ranking', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_ranking', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_ranking', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_rerank', NULL, NULL, 'The rows in the order that a policy gives them.'),
    ('rfair_rerank', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_rerank', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_rerank', 'policy', NULL, 'Apply this policy, and fit none.'),
    ('rfair_rerank', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_rerank', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_rerank', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_rerank', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_rerank', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_rerank', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_rerank', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_rerank', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_rerank', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_rerank', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_rerank', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_rerank', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_rerank', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_rerank', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_rerank', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_sample', NULL, NULL, 'A sample of reviews to label, drawn so that few labels estimate a lift well.'),
    ('rfair_sample', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_sample', 'size', NULL, 'About how many reviews to draw.'),
    ('rfair_sample', 'queries', 'NULL', 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_sample', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_sample', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_sample', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_sample', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_sample', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_sample', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_sample', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_sample', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_sample', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_sample', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_sample', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_sample', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_sample', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_sample', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_sample', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_sample', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_sample', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_sample', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_sample', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_sample', 'guess', 'NULL', 'A cheap label that every review has, such as stars. A sample does not show it.'),
    ('rfair_sample', 'seed', '0', 'The same seed draws the same reviews.'),
    ('rfair_summary', NULL, NULL, 'Exposure lift of each group, its parts, and whether it is more than chance.'),
    ('rfair_summary', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_summary', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_summary', 'queries', 'NULL', 'A log of searches, with the columns query, item_id and position.'),
    ('rfair_summary', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_summary', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_summary', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_summary', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_summary', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_summary', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_summary', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_summary', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_summary', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_summary', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_summary', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_summary', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_summary', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_summary', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_summary', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_summary', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_summary', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_summary', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_summary', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.'),
    ('rfair_summary', 'top_items', 'NULL', 'Readers see the first N items of a query. Lifts take 100, unless the attention of items is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_summary', 'item_attention', 'NULL', 'Attention by an item''s position, if not 1 / log2(1 + position).'),
    ('rfair_summary', 'pooled', 'FALSE', 'Measure the queries as one whole log.'),
    ('rfair_summary', 'query_weight', 'NULL', 'How often each query of a log was run, if not its frequency.'),
    ('rfair_summary', 'totals', 'NULL', 'For first pages: how many reviews of each kind an item has, as total.'),
    ('rfair_summary', 'review_count', 'NULL', 'How many written reviews an item has in all, if not its review_count.'),
    ('rfair_summary', 'alpha', '0.05', 'The level of significance.'),
    ('rfair_summary', 'min_effect', '0.05', 'A lift this near 1 is negligible.'),
    ('rfair_summary', 'min_reviews', '20', 'A smaller group gets no verdict.'),
    ('rfair_summary', 'normalize', '''count''', 'What the query level divides by. One of: count, exposure.'),
    ('rfair_summary', 'with_wre', 'TRUE', 'Compute WRE.'),
    ('rfair_summary', 'with_interval', 'TRUE', 'Give each lift''s 95% interval in the table.'),
    ('rfair_wre_pairs', NULL, NULL, 'WRE between each two groups in each item.'),
    ('rfair_wre_pairs', 'source', NULL, 'The reviews: the name of a table, view or CTE, or a file or glob.'),
    ('rfair_wre_pairs', 'group_by', NULL, 'Whom to compare: an expression, optionally "… AS name", or a list of them.'),
    ('rfair_wre_pairs', 'item_id', '''item_id''', 'The list of a review; 1 makes one list.'),
    ('rfair_wre_pairs', 'reviewers', 'NULL', 'The reviewers, for groups.'),
    ('rfair_wre_pairs', 'reviewer_id', 'NULL', 'The author of a review, if not one of reviewer_id, user_id, author_id, customer_id, author.'),
    ('rfair_wre_pairs', 'reviewers_key', 'NULL', 'The reviewers'' key, if not the author''s.'),
    ('rfair_wre_pairs', 'order_by', 'NULL', 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ('rfair_wre_pairs', 'position_column', 'NULL', 'The positions that readers saw, with their gaps.'),
    ('rfair_wre_pairs', 'ties', '''share''', 'What ties in an order shares its attention, or keeps the order of the rows. One of: share, source_row.'),
    ('rfair_wre_pairs', 'utility', 'NULL', 'The merit of a review, as in "votes + 1".'),
    ('rfair_wre_pairs', 'review_id', 'NULL', 'A review''s own key, if not the column review_id.'),
    ('rfair_wre_pairs', 'keep_repeats', 'FALSE', 'Count every copy of a review.'),
    ('rfair_wre_pairs', 'max_groups', '1000', 'Refuse a grouping with more groups.'),
    ('rfair_wre_pairs', 'items', 'NULL', 'The items, for queries and groups.'),
    ('rfair_wre_pairs', 'items_key', 'NULL', 'The items'' key, if not that of the list.'),
    ('rfair_wre_pairs', 'snapshot', 'NULL', 'Tells an item''s lists apart: a day, a crawl, an arm.'),
    ('rfair_wre_pairs', 'exposure', 'NULL', 'The attention that a review was observed to get.'),
    ('rfair_wre_pairs', 'top_k', 'NULL', 'Readers see the first N of each list. Lifts take 15, unless attention or exposure is given. Other measures take all. For whole lists, pass ''all''.'),
    ('rfair_wre_pairs', 'attention', 'NULL', 'Attention by position, if not 1 / log2(1 + position).'),
    ('rfair_wre_pairs', 'slice_by', 'NULL', 'Measure apart the lists that share each value of this.'),
    ('rfair_wre_pairs', 'complete', 'FALSE', 'The lists hold all their reviews, even if they look cut.')
) AS help (macro, option, "default", meaning);

COMMENT ON MACRO TABLE rfair_help IS 'Each macro and its options, with their defaults and meanings';

-- The public columns and rows of _rfair_item_rows.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_item_level(item_rows, is_sliced, has_snapshots) AS TABLE
WITH _rfair_shown AS (
    SELECT
        slice,
        group_by,
        item_id,
        snapshot,
        group_name,
        reviews,
        exp_avg,
        exp_ratio,
        treat_ratio,
        wre
    FROM query_table(item_rows)
    WHERE reviews > 0
)

SELECT COLUMNS(list_filter(*, lambda name: CASE name
        WHEN 'slice' THEN is_sliced
        WHEN 'snapshot' THEN has_snapshots OR list_contains(*, '_rfair_sign_rfair_snapshot')
        ELSE NOT starts_with(name, '_rfair_sign_')
    END))
    FROM _rfair_shown
    LEFT JOIN (
        SELECT COLUMNS('^(item_id$|rfair_snapshot)') AS "_rfair_sign_\1" FROM query_table(item_rows) LIMIT 0
    ) ON FALSE
ORDER BY try_cast(slice AS DOUBLE), slice, group_by, item_id, snapshot, group_name;

-- The names that an option picks (one, a list, or NULL for all), spelt as in `offered`.
-- An unknown name is kept: raising here would stop DuckDB from skipping the metrics not chosen.
--
-- SELECT _rfair_flat_choices(['arp', 'exp'], ['EXP', 'AWRF', 'ARP']) AS chosen;
--
--   chosen
--   [ARP, EXP]
CREATE OR REPLACE MACRO _rfair_flat_choices(picked, offered) AS
list_transform(
    CASE
        WHEN picked IS NULL THEN offered
        WHEN picked::VARCHAR = '[]' THEN ['']
        WHEN typeof(picked) LIKE '%[]' THEN try_cast(picked AS VARCHAR[])
        ELSE [picked::VARCHAR]
    END,
    lambda pick: coalesce(
        offered[list_position(list_transform(offered, lambda offer: lower(offer)), lower(pick))],
        pick,
        'NULL'
    )
);

-- The seven ways to reduce the groups' values to one. All are undefined if any group's value is.
-- A ratio to 0 is left infinite or NaN.
--
-- by_group:  scope  metric  value
--            0      EXP     1
--            0      EXP     4
--
-- SELECT combo, value FROM _rfair_flat_combos('by_group') LIMIT 3;
--
--   combo        value
--   MinMaxRatio  0.25
--   MaxMinRatio  4.0
--   MaxMinDiff   3.0
CREATE OR REPLACE MACRO _rfair_flat_combos(by_group) AS TABLE
WITH _rfair_deviations AS (
    SELECT
        scope,
        metric,
        value,
        value - avg(value) OVER (PARTITION BY scope, metric) AS deviation
    FROM query_table(by_group)
),

_rfair_combined AS (
    SELECT
        scope,
        metric,
        count(value) = count(*) AS is_defined,
        unnest(['MinMaxRatio', 'MaxMinRatio', 'MaxMinDiff', 'MaxAbsDiff', 'MeanAbsDev', 'LTwo', 'Variance']) AS combo,
        unnest([
            min(value) / max(value),
            max(value) / min(value),
            max(value) - min(value),
            max(abs(deviation)),
            avg(abs(deviation)),
            sqrt(sum(value * value)),
            avg(deviation * deviation)
        ]) AS value
    FROM _rfair_deviations
    GROUP BY scope, metric
)

SELECT
    scope,
    metric,
    combo,
    CASE WHEN is_defined THEN value END AS value
FROM _rfair_combined;

-- Gini, Coverage and Entropy of the candidates' total exposure: scope, metric, value.
--
-- The n candidates of the catalog are sorted by their total x, so those that have none take the
-- first places and need no row. Gini is then Σ (2·place - n - 1)·x / (n·Σx).
--
-- ranked:  scope  candidate_key  exposure
--          1      a              3
--          1      b              1
--
-- catalog:  candidate_key
--           a
--           b
--           c
--           d
--
-- FROM _rfair_flat_concentration('ranked', 'catalog');
--
--   scope  metric    value
--   1      Gini      0.625
--   1      Coverage  0.5
--   1      Entropy   0.811
CREATE OR REPLACE MACRO _rfair_flat_concentration(ranked, catalog) AS TABLE
WITH _rfair_totals AS (
    SELECT
        scope,
        sum(exposure) AS x
    FROM query_table(ranked)
    GROUP BY scope, candidate_key
),

_rfair_catalog_size AS (
    SELECT count(DISTINCT candidate_key) AS n FROM query_table(catalog)
),

_rfair_sorted AS (
    SELECT
        scope,
        x,
        n,
        n + 1 - row_number() OVER (PARTITION BY scope ORDER BY x DESC) AS place
    FROM _rfair_totals
    CROSS JOIN _rfair_catalog_size
)

SELECT
    scope,
    unnest(['Gini', 'Coverage', 'Entropy']) AS metric,
    unnest([
        sum((2 * place - n - 1) * x) / nullif(n * sum(x), 0),
        count(*) FILTER (x > 0) / nullif(n, 0),
        (ln(CASE WHEN sum(x) > 0 THEN sum(x) END) - sum(CASE WHEN x > 0 THEN (x) * ln((x) / abs(nullif(1, 0))) ELSE 0 END) / sum(x)) / ln(2)
    ]) AS value
FROM _rfair_sorted
GROUP BY scope, n;

-- Expected exposure (Diaz et al., 2020), for each topic that has something relevant:
-- topic, slice, candidate_key, received, deserved.
--
-- A candidate receives its mean attention over the samples. It deserves its mean over the pool's best
-- orders, in which equals take each of their positions equally often.
CREATE OR REPLACE MACRO _rfair_flat_expected_exposure(shown, pools, topics, decay, stop, top_k) AS TABLE
WITH _rfair_best_order AS (
    SELECT
        topic,
        candidate_key,
        utility,
        row_number() OVER (PARTITION BY topic ORDER BY utility DESC) AS position
    FROM query_table(pools)
),

_rfair_best_attention AS (
    SELECT
        topic,
        candidate_key,
        utility,
        CASE WHEN position > top_k THEN 0 ELSE pow(decay, position - 1) * pow(1 - stop, sum((utility > 0)::INT) OVER so_far - (utility > 0)::INT) END AS attention
    FROM _rfair_best_order
    WINDOW so_far AS (PARTITION BY topic ORDER BY position ASC ROWS UNBOUNDED PRECEDING)
),

_rfair_attentions AS (
    SELECT
        topic,
        candidate_key,
        pow(decay, position - 1) * pow(1 - stop, sum((utility > 0)::INT) OVER so_far - (utility > 0)::INT) AS given,
        0 AS due
    FROM query_table(shown)
    WINDOW so_far AS (PARTITION BY topic, ranking_id ORDER BY position ASC ROWS UNBOUNDED PRECEDING)
    UNION ALL
    SELECT
        topic,
        candidate_key,
        0 AS given,
        avg(attention) OVER (PARTITION BY topic, utility) AS due
    FROM _rfair_best_attention
),

_rfair_totals AS (
    SELECT
        topic,
        candidate_key,
        sum(given) AS given,
        sum(due) AS deserved
    FROM _rfair_attentions
    GROUP BY topic, candidate_key
),

_rfair_relevant AS (
    SELECT topic FROM query_table(pools)
    WHERE utility > 0
)

SELECT
    topic,
    slice,
    candidate_key,
    given / samples AS received,
    deserved
FROM _rfair_totals
INNER JOIN query_table(topics) USING (topic)
SEMI JOIN _rfair_relevant USING (topic);

-- The disparity, relevance and loss of expected exposure, over a topic's candidates or groups.
--
-- exposures:  topic  received  deserved
--             1      1.0       0.5
--             1      0.0       0.5
--
-- FROM _rfair_flat_exposure_loss('exposures', 'Group');
--
--   topic  metric    value
--   1      GroupEED  1.0
--   1      GroupEER  0.5
--   1      GroupEEL  0.5
CREATE OR REPLACE MACRO _rfair_flat_exposure_loss(exposures, prefix) AS TABLE
SELECT
    topic,
    prefix || unnest(['EED', 'EER', 'EEL']) AS metric,
    unnest([sum(received * received), sum(received * deserved), sum(pow(received - deserved, 2))]) AS value
FROM query_table(exposures)
GROUP BY topic;

-- IAA: the gap between each candidate's total exposure and total utility, summed. A row with a
-- NULL candidate_id is a candidate of its own.
--
-- shown:  scope  candidate_id  exposure  utility
--         0      a             1.0       0.8
--         0      b             0.5       0.8
--         0      b             1.0       0.8
--
-- FROM _rfair_flat_iaa('shown');
--
--   scope  iaa
--   0      0.30
CREATE OR REPLACE MACRO _rfair_flat_iaa(shown) AS TABLE
WITH _rfair_surpluses AS (
    SELECT
        scope,
        sum(exposure - utility) AS surplus
    FROM query_table(shown)
    WHERE candidate_id IS NOT NULL
    GROUP BY scope, candidate_id
    UNION ALL
    SELECT
        scope,
        exposure - utility AS surplus
    FROM query_table(shown)
    WHERE candidate_id IS NULL
)

SELECT
    scope,
    sum(abs(surplus)) AS iaa
FROM _rfair_surpluses
GROUP BY scope;

-- NDKL: how far the groups' shares in each prefix are from a target, weighted by exposure.
--
-- With c members of each group in a prefix of t, KL = Σ c·ln(c / target) / t - ln(t). A row changes
-- one term of that sum, so a running total gives every prefix. Where target_share is NULL, the
-- target is the group's share of the whole ranking.
--
-- ranked:  scope  ranking_id  group_name  weight  position  exposure  is_shown  target_share
--          0      1           A           1       1         1.0       true      0.5
--          0      1           B           1       2         0.6309    true      0.5
--
-- FROM _rfair_flat_ndkl('ranked', 'mean');
--
--   scope  ndkl
--   0      0.425
CREATE OR REPLACE MACRO _rfair_flat_ndkl(ranked, pooling) AS TABLE
WITH _rfair_counts AS (
    SELECT
        scope,
        ranking_id,
        position,
        exposure,
        is_shown,
        weight,
        sum(weight) OVER (PARTITION BY ranking_id, group_name ORDER BY position ASC ROWS UNBOUNDED PRECEDING) AS c,
        coalesce(
            target_share,
            sum(weight) OVER (PARTITION BY ranking_id, group_name) / sum(weight) OVER (PARTITION BY ranking_id)
        ) AS wanted_share
    FROM query_table(ranked)
),

_rfair_prefixes AS (
    SELECT
        scope,
        ranking_id,
        wanted_share > 0 OR weight = 0 AS is_finite,
        nullif(sum(weight) OVER prefix, 0) AS t,
        sum(CASE WHEN c > 0 THEN (c) * ln((c) / abs(nullif(wanted_share, 0))) ELSE 0 END - CASE WHEN c - weight > 0 THEN (c - weight) * ln((c - weight) / abs(nullif(wanted_share, 0))) ELSE 0 END) OVER prefix AS terms,
        -- A candidate with several groups has several rows, and the last completes the prefix.
        CASE WHEN lead(position, 1, 0) OVER prefix != position AND t > 0 THEN exposure END AS heed
    FROM _rfair_counts
    WHERE is_shown
    WINDOW prefix AS (PARTITION BY ranking_id ORDER BY position ASC ROWS UNBOUNDED PRECEDING)
),

_rfair_rankings AS (
    SELECT
        scope,
        -- A group that is shown against a target of 0 is infinitely far from it.
        CASE
            WHEN bool_and(is_finite) THEN sum(heed * greatest(terms / t - ln(abs(t)), 0)) / nullif(sum(heed), 0)
        END AS ndkl
    FROM _rfair_prefixes
    GROUP BY scope, ranking_id
)

SELECT
    scope,
    CASE WHEN count(ndkl) = count(*) THEN sum(ndkl) / CASE WHEN pooling = 'sum' THEN 1 ELSE count(*) END END AS ndkl
FROM _rfair_rankings
GROUP BY scope;

-- TrecAWRF, MinSkew and MaxSkew of each ranking: topic, metric, value.
-- An absent group's skew is the least, -inf, and that of one without a target the greatest.
CREATE OR REPLACE MACRO _rfair_flat_target_gaps(shares) AS TABLE
SELECT
    topic,
    unnest(['TrecAWRF', 'MinSkew', 'MaxSkew']) AS metric,
    unnest([
        1 - sum(CASE WHEN heeded_share > 0 THEN (heeded_share) * ln((heeded_share) / abs(nullif((heeded_share + target_share) / 2, 0))) ELSE 0 END + CASE WHEN target_share > 0 THEN (target_share) * ln((target_share) / abs(nullif((heeded_share + target_share) / 2, 0))) ELSE 0 END) / 2,
        CASE WHEN min(share) > 0 THEN min(skew) END,
        CASE WHEN min(target_share) > 0 THEN max(skew) END
    ]) AS value
FROM query_table(shares)
GROUP BY topic, ranking_id;

-- The public columns of _rfair_ratings.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_item_perception(
    ratings, slices, cut_offs, value_name, is_sliced, has_snapshots
) AS TABLE
WITH _rfair_named AS (
    SELECT
        lists.slice,
        value_name AS value,
        item_id,
        snapshot,
        means.reviews,
        means.mean,
        means.perceived,
        means.perceived - means.mean AS gap,
        depth.*
    FROM query_table(ratings) AS means
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    CROSS JOIN query_table(cut_offs) AS depth
    WHERE means.reading = 0
)

SELECT COLUMNS(list_filter(*, lambda name: CASE name
        WHEN 'slice' THEN is_sliced
        WHEN 'snapshot' THEN has_snapshots OR list_contains(*, '_rfair_sign_rfair_snapshot')
        ELSE NOT starts_with(name, '_rfair_sign_')
    END))
    FROM _rfair_named
    LEFT JOIN (
        SELECT COLUMNS('^(item_id$|rfair_snapshot)') AS "_rfair_sign_\1" FROM query_table(slices) LIMIT 0
    ) ON FALSE
ORDER BY try_cast(slice AS DOUBLE), slice, item_id, snapshot;

-- One of the two tables of what readers take away. The other is never made.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_perceived(item_perception, perception, per_item) AS TABLE
SELECT * FROM query_table(CASE WHEN per_item THEN item_perception ELSE perception END);

-- The rows of `valued` in each reading of the totals, with those that are hidden.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_rated(valued, hidden_ratings, has_totals) AS TABLE
WITH _rfair_held_values AS NOT MATERIALIZED (
    SELECT
        *,
        0 AS reading,
        1 AS times
    FROM query_table(valued)
),

_rfair_read_lists AS (
    SELECT DISTINCT
        reading,
        item_id,
        snapshot
    FROM query(CASE WHEN has_totals THEN 'FROM ' || hidden_ratings ELSE $$SELECT 0 AS reading, NULL AS item_id, NULL AS snapshot, 0e0 AS hidden, 0e0 AS y LIMIT 0$$ END)
),

_rfair_read_values AS (
    SELECT
        *,
        1 AS times
    FROM query_table(valued)
    INNER JOIN _rfair_read_lists USING (item_id, snapshot)
    UNION ALL BY NAME
    SELECT
        * RENAME (hidden AS times),
        -row_number() OVER () AS reviewer,
        0 AS x
    FROM query(CASE WHEN has_totals THEN 'FROM ' || hidden_ratings ELSE $$SELECT 0 AS reading, NULL AS item_id, NULL AS snapshot, 0e0 AS hidden, 0e0 AS y LIMIT 0$$ END)
    WHERE hidden > 0
)

SELECT * FROM query_table(CASE WHEN has_totals THEN '_rfair_read_values' ELSE '_rfair_held_values' END);

-- Each list's plain mean of the value, and its mean as readers see it: weighted by attention.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_ratings(rated) AS TABLE
SELECT
    reading,
    item_id,
    snapshot,
    sum(times)::BIGINT AS reviews,
    sum(x) AS total,
    fsum(times * y) / reviews AS mean,
    (fsum(x * y)) / nullif(total, 0) AS perceived
FROM query_table(rated)
GROUP BY reading, item_id, snapshot;

-- The reviews that have a value, as y with their attention x. One without keeps its position.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_valued(exposed_reviews) AS TABLE
SELECT
    item_id,
    snapshot,
    reviewer,
    position,
    tie_first,
    review_time,
    exposure AS x,
    value::DOUBLE AS y
FROM query_table(exposed_reviews)
WHERE
    group_by = (SELECT min(any_rows.group_by) FROM query_table(exposed_reviews) AS any_rows)
    AND CASE
        WHEN NOT isfinite(y)
            THEN error(concat(
                'value is ', y, ' in item ', item_id, '. Use NULL where it is undefined, as in a / nullif(b, 0).'
            ))
        ELSE y IS NOT NULL
    END;

-- How many of a group's reviews stand within each depth of the lists that readers reach: `shown`.
-- If each list is shuffled, that count has the mean `expected` and the `variance`, which takes no account
-- of ties or of repeat reviewers. A review that ties across the depth counts in part. NULL is whole lists.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_depth_sums(grouped_reviews, counted_rows, weights) AS TABLE
WITH _rfair_near_the_top AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        coalesce(tie_first, position) AS opening,
        coalesce(tie_last, position) AS closing
    FROM query_table(grouped_reviews)
    WHERE CASE
        WHEN observed IS NULL THEN opening <= 10
        ELSE error(
            'A profile cuts modelled attention at each depth, and exposure is what readers really saw. Leave it out.'
        )
    END
),

_rfair_shown_counts AS MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
            sum(greatest(0, least(1, closing) - opening + 1) / (closing - opening + 1))
                AS within_1,
            sum(greatest(0, least(3, closing) - opening + 1) / (closing - opening + 1))
                AS within_3,
            sum(greatest(0, least(10, closing) - opening + 1) / (closing - opening + 1))
                AS within_10
    FROM _rfair_near_the_top
    GROUP BY group_by, item_id, snapshot, group_name
),

_rfair_places_held AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        sum(COLUMNS('^within_'))
    FROM _rfair_shown_counts
    GROUP BY group_by, item_id, snapshot
),

_rfair_counted_lists AS (
    SELECT
        lists.slice,
        group_by,
        lists.query,
        group_name,
        lists.n,
        cells.written / lists.n AS share,
        unnest([1, 3, 10, NULL]) AS depth,
        unnest([
            own.within_1, own.within_3, own.within_10,
            cells.written - cells.hidden
        ]) AS shown,
        unnest([held.within_1, held.within_3, held.within_10, lists.held])
            AS places
    FROM query_table(counted_rows) AS cells
    INNER JOIN query_table(weights) AS lists USING (reading, item_id, snapshot)
    LEFT JOIN _rfair_shown_counts AS own USING (group_by, item_id, snapshot, group_name)
    LEFT JOIN _rfair_places_held AS held USING (group_by, item_id, snapshot)
    WHERE lists.visits > 0 AND cells.is_reported
)

SELECT
    slice,
    group_by,
    query,
    group_name,
    depth,
    coalesce(sum(shown), 0) AS shown,
    coalesce(sum(share * places), 0) AS expected,
    coalesce(sum(CASE WHEN n - 1 > 0 THEN (share * (1 - share) * places * (n - places)) / (n - 1) ELSE 0 END), 0) AS variance
FROM _rfair_counted_lists
GROUP BY slice, group_by, query, group_name, depth;

-- What is summed by reviewer. Each review counts as a unit, and further rows take back the repeats.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_reviewer_terms(weighted_reviews, units) AS TABLE
SELECT
    family,
    estimate,
    reviewer,
    1::DOUBLE AS reviews,
    1::DOUBLE AS shares,
    own,
    a
FROM query_table(weighted_reviews)
UNION ALL
SELECT
    family,
    estimate,
    reviewer,
    0 AS reviews,
    repeated.share - repeated.reviews AS shares,
    0 AS own,
    0 AS a
FROM query_table(units) AS repeated;

-- The rows of `tests`, with the depth to which they count.
-- Stage: overall, at each depth
CREATE OR REPLACE MACRO _rfair_shallow_tests(tests, top_k) AS TABLE
SELECT
    *,
    top_k::INTEGER AS depth
FROM query_table(tests);

-- The query-level measures. Under snapshots, an item's value is the mean over its lists.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_query_level(query_sums, query_rows, "normalize", pooled, is_sliced) AS TABLE
WITH _rfair_query_attention AS (
    SELECT
        CASE WHEN NOT pooled THEN query END AS query,
        sum(runs * by_position) AS total
    FROM query_table(query_rows)
    GROUP BY ALL
),

_rfair_means AS (
    SELECT
        sums.slice,
        sums.group_by,
        sums.query,
        sums.group_name,
        round(sums.shown_parts)::BIGINT AS items,
        -- With no query there is no item attention to divide by: the value is the mean over items.
            sums.exp_avg_sum / nullif(
                CASE
                    WHEN "normalize" = 'count' OR queries.total IS NULL THEN sums.exp_avg_items
                    ELSE queries.total
                END,
                0
            ) AS exp_avg,
            sums.exp_ratio_sum / nullif(
                CASE
                    WHEN "normalize" = 'count' OR queries.total IS NULL THEN sums.exp_ratio_items
                    ELSE queries.total
                END,
                0
            ) AS exp_ratio,
            sums.treat_ratio_sum / nullif(
                CASE
                    WHEN "normalize" = 'count' OR queries.total IS NULL THEN sums.treat_ratio_items
                    ELSE queries.total
                END,
                0
            ) AS treat_ratio,
            sums.wre_sum / nullif(
                CASE
                    WHEN "normalize" = 'count' OR queries.total IS NULL THEN sums.wre_items
                    ELSE queries.total
                END,
                0
            ) AS wre
    FROM query_table(query_sums) AS sums
    LEFT JOIN _rfair_query_attention AS queries ON sums.query IS NOT DISTINCT FROM queries.query
    WHERE
        CASE
            WHEN "normalize" IN ('count', 'exposure') THEN TRUE
            ELSE error(concat('normalize is "count" or "exposure", not "', "normalize", '".'))
        END
        AND sums.shown_parts > 0
    -- These are of the reviews in hand, and the same in every reading.
    QUALIFY sums.reading = min(sums.reading) OVER (PARTITION BY sums.group_by)
)

SELECT COLUMNS(lambda name: (name != 'slice' OR is_sliced))
FROM _rfair_means
ORDER BY try_cast(slice AS DOUBLE), slice, group_by, query, group_name;

-- The public columns of a query, from the rows of _rfair_item_order_sql.
CREATE OR REPLACE MACRO _rfair_results_sql(ordered_sql) AS
'SELECT _rfair_query AS query, _rfair_item AS item_id, _rfair_place AS position,
    coalesce(_rfair_first, _rfair_place) AS tie_first, coalesce(_rfair_last, _rfair_place) AS tie_last, source_row
FROM (' || ordered_sql || ')';

-- The rows of `labelled_reviews`, in which group_1, group_2, … hold the name of the group, however it is spelt.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_named_reviews(labelled_reviews, group_names, validated, groupings) AS TABLE
SELECT * FROM query(concat(
    'SELECT reviews.* REPLACE (', list_aggregate(list_transform(groupings, lambda each, number: format('coalesce(names_{0}.group_name, reviews.group_{0}) AS group_{0}', number)), 'string_agg', ', '), ') FROM ',
    labelled_reviews, ' AS reviews', list_aggregate(list_transform(groupings, lambda each, number: format(
        $$ LEFT JOIN (FROM {1} WHERE group_by = '{2}' AND spelling != group_name) AS names_{0}
            ON reviews.group_{0} = names_{0}.spelling$$,
        number, group_names, replace(each, chr(39), repeat(chr(39), 2))
    )), 'string_agg', ''),
    ' WHERE (SELECT verified.is_valid FROM ' || validated || ' AS verified)'
));

-- The reviews of the sample, shuffled. Each is drawn on its own, with a `chance` that follows its worth, is at most 1,
-- and sums to `size`.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_drawn(worths, size, seed) AS TABLE
WITH _rfair_equal_worths AS (
    SELECT
        worth,
        count(*) AS reviews
    FROM query_table(worths)
    WHERE worth > 0
    GROUP BY worth
),

-- If all above some worth are certain, the others share what is left. The largest such scale caps just enough.
_rfair_scales AS (
    SELECT
        (size - sum(reviews) OVER (ORDER BY worth DESC) + reviews)
        / fsum(reviews * worth) OVER (ORDER BY worth ASC) AS scale
    FROM _rfair_equal_worths
),

_rfair_best_scale AS (
    SELECT max(scale) AS scale FROM _rfair_scales
),

_rfair_chances AS (
    SELECT
        review_key,
        CASE WHEN worth * scale > 1 - 1e-9 THEN 1 ELSE worth * scale END AS chance
    FROM query_table(worths)
    CROSS JOIN _rfair_best_scale
    WHERE
        worth > 0
        AND CASE WHEN (size >= 1) IS NOT TRUE THEN error('size is how many reviews to draw: 1 or more.') ELSE TRUE END
)

SELECT
    review_key,
    chance,
    row_number() OVER (ORDER BY md5(concat('shuffle:', seed, ':', review_key))) AS sample_row,
    count(*) OVER () AS sample_size
FROM _rfair_chances
WHERE md5_number_lower(concat('draw:', seed, ':', review_key)) / 2 ** 64 <= chance;

-- The public columns of _rfair_verdicts.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_summary(verdicts, is_sliced, with_interval) AS TABLE
SELECT COLUMNS(lambda name: (name != 'slice' OR is_sliced) AND (name != 'lift_low' OR with_interval) AND (name != 'lift_high' OR with_interval) AND (name != 'p_without_bursts' OR FALSE))
FROM query_table(verdicts)
ORDER BY try_cast(slice AS DOUBLE), slice, group_by, query, group_name;

-- WRE between each two groups of a list. It is the WRE of a list that holds those two alone.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_pairs(exposed_reviews, slices, wre_macro, is_sliced, has_snapshots) AS TABLE
WITH _rfair_visible AS MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        utility,
        by_position AS exposure
    FROM query_table(exposed_reviews)
    WHERE     CASE WHEN starts_with(group_name, 'not labelled past position ') AND shown THEN error(concat('The group ', group_by, ' has labels for the first ', group_name[28:], ' reviews of each item only. Lifts and flat metrics count every review: infer it again without top_k (--infer-top-k). For the item and query levels, pass top_k := ', group_name[28:], '.')) ELSE TRUE END AND shown
),

_rfair_present AS (
    SELECT DISTINCT
        group_by,
        item_id,
        snapshot,
        group_name
    FROM _rfair_visible
),

_rfair_group_pairs AS MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        pair_id,
        unnest([first_group, second_group]) AS group_name,
        unnest([second_group, first_group]) AS other_group
    FROM (
        SELECT
            one.group_by,
            one.item_id,
            one.snapshot,
            one.group_name AS first_group,
            other.group_name AS second_group,
            row_number() OVER () AS pair_id
        FROM _rfair_present AS one
        INNER JOIN _rfair_present AS other USING (group_by, item_id, snapshot)
        WHERE one.group_name < other.group_name
    )
),

_rfair_pair_lists AS NOT MATERIALIZED (
    SELECT
        pairs.group_by,
        pairs.pair_id AS item_id,
        TRUE AS snapshot,
        pairs.group_name,
        reviews.exposure,
        reviews.utility
    FROM _rfair_group_pairs AS pairs
    INNER JOIN _rfair_visible AS reviews USING (group_by, item_id, snapshot, group_name)
    WHERE reviews.utility IS NOT NULL AND reviews.exposure IS NOT NULL
),

_rfair_measured AS (
    SELECT
        lists.slice,
        pairs.group_by,
        pairs.item_id,
        pairs.snapshot,
        pairs.group_name,
        pairs.other_group,
        inversions.wre
    FROM _rfair_group_pairs AS pairs
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    LEFT JOIN query('FROM ' || wre_macro || '(''_rfair_pair_lists'')') AS inversions
        ON pairs.pair_id = inversions.item_id AND pairs.group_name = inversions.group_name
)

SELECT COLUMNS(list_filter(*, lambda name: CASE name
        WHEN 'slice' THEN is_sliced
        WHEN 'snapshot' THEN has_snapshots OR list_contains(*, '_rfair_sign_rfair_snapshot')
        ELSE NOT starts_with(name, '_rfair_sign_')
    END))
    FROM _rfair_measured
    LEFT JOIN (
        SELECT COLUMNS('^(item_id$|rfair_snapshot)') AS "_rfair_sign_\1" FROM query_table(slices) LIMIT 0
    ) ON FALSE
ORDER BY ALL;

-- The first of `suspects` that stands unquoted in an option's text, and is also an expression over the
-- `known` columns. It comes with advice on how to write each meaning. NULL if there is none.
--
-- SELECT _rfair_ambiguity('a-b desc', true, ['a-b'], ['a', 'b'])['advice'] AS advice;
--
--   advice
--   Write "a-b" for the column, or a - b for the expression.
CREATE OR REPLACE MACRO _rfair_ambiguity(text, is_order, suspects, known) AS
list_transform(
    list_filter(
        list_transform(
        list_filter(
            suspects::VARCHAR[],
            lambda name: NOT regexp_full_match(trim(name), '[\w[:^ascii:]]*|"[^"]*"')
            AND contains(lower(text), lower(split_part(trim(name), ' ', 1)))
        ),
        lambda name: {
            'name': name,
            'pattern': regexp_replace(regexp_escape(trim(name)), '(\\ )+', '\\s+', 'g'),
            'operands': regexp_extract_all(json_serialize_sql('SELECT (' || name || ')')::VARCHAR, '(?i)"column_names":\[(?:"(?:reviews|reviewers|items)",)?"([^"\\]+)"', 1),
            'keys': regexp_extract_all(json_serialize_sql('SELECT 1 ORDER BY ' || name)::VARCHAR, '(?i)"column_names":\[(?:"(?:reviews|reviewers|items)",)?"([^"\\]+)"', 1)
        }
    ),
        lambda each: CASE
        WHEN len(each['operands']) > 0
            THEN list_aggregate(regexp_extract_all(text, concat(
                '(?i)(', each['pattern'], ')',
                CASE WHEN regexp_matches(trim(each['name']), '[\w[:^ascii:]]$') THEN '(?:[^\w[:^ascii:]]|$)' END,
                '|''[^'']*''|"[^"]*"|--[^\n]*|/\*.*?\*/|[\w[:^ascii:]]+'
            ), 1), 'max') != ''
        -- Such as Product Desc, which is SQL only as a whole term of an order.
        ELSE is_order AND len(each['keys']) > 0
        AND regexp_matches(text, '(?i)(^|,)\s*' || each['pattern'] || '\s*(,|$|nulls\b)')
    END AND list_has_all(
            list_transform(known::VARCHAR[], lambda name: lower(name)),
            list_transform(each['keys'], lambda name: lower(name))
        )
    ),
    lambda each: {
        'name': each['name'],
        'advice': concat(
            'Write "', replace(each['name'], '"', '""'), '" for the column, or ', CASE
        WHEN regexp_matches(each['name'], '^[^''"]*[\w[:^ascii:])][-+*/%][\w[:^ascii:](][^''"]*$')
            THEN regexp_replace(each['name'], '([\w[:^ascii:])])([-+*/%])', '\1 \2 ', 'g')
        WHEN contains(each['name'], '"') THEN regexp_replace(each['name'], '"[^"]*"', '(\0)')
        ELSE regexp_replace(
            each['name'],
            '(^|[^\w[:^ascii:]])(' || regexp_escape(each['keys'][1]) || ')($|[^\w[:^ascii:]])', '\1"\2"\3'
        )
    END,
            ' for the expression.'
        )
    }
)[1];

-- An attention model, unless it names what a row holds. Any other column is simply not found.
CREATE OR REPLACE MACRO _rfair_flat_attention(model) AS
CASE
    -- A subquery or a function may have such a name of its own.
    WHEN model::VARCHAR ILIKE '%select%' THEN model
    WHEN regexp_matches(model::VARCHAR, '(?i)\b(utility|clicks|score|candidate_id|group_name)\b\s*([^\s(]|$)')
        THEN error(concat(
            'attention may read only position, which ', model, ' does not keep to. For a reader who stops ',
            'at a relevant candidate, measure EEL with stop.'
        ))
    ELSE model
END;

-- A group's value, unless it is a list, which would make a group of each combination.
CREATE OR REPLACE MACRO _rfair_flat_one_group(value) AS
CASE WHEN suffix(typeof(value), ']') THEN error('The group is a list. To count a candidate in several groups, give it a row for each in candidates, and pass membership, its weight in each: group_by := ''unnest(tags)'', membership := ''1 / len(tags)''.') ELSE value END;

-- Each option that is given, with those of the `chosen` metrics that use it, those that do not,
-- and all that would: name, users, others, meant_for.
CREATE OR REPLACE MACRO _rfair_flat_uses(chosen, attention := NULL,
    clicks := NULL,
    p := 0.1,
    decay := 0.9,
    stop := 0.0,
    pooling := 'mean',
    combo := NULL,
    target := NULL,
    judgments := NULL,
    membership := NULL) AS TABLE
WITH _rfair_given AS (
        SELECT
            'attention' AS name,
            ['EXP', 'EXPU', 'NDKL', 'IAA', 'nDCG', 'Gini', 'Coverage', 'Entropy', 'rND', 'rKL'] AS meant_for
        WHERE attention            IS DISTINCT FROM NULL
        UNION ALL
        SELECT
            'clicks' AS name,
            ['EXPRU'] AS meant_for
        WHERE clicks            IS DISTINCT FROM NULL
        UNION ALL
        SELECT
            'p' AS name,
            ['AWRF'] AS meant_for
        WHERE try_cast(p AS DOUBLE)            IS DISTINCT FROM 0.1
        UNION ALL
        SELECT
            'decay' AS name,
            ['ERBE', 'ERBP', 'ERBR', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL'] AS meant_for
        WHERE try_cast(decay AS DOUBLE)            IS DISTINCT FROM 0.9
        UNION ALL
        SELECT
            'stop' AS name,
            ['EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL'] AS meant_for
        WHERE try_cast(stop AS DOUBLE)            IS DISTINCT FROM 0.0
        UNION ALL
        SELECT
            'pooling' AS name,
            ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA'] AS meant_for
        WHERE pooling            IS DISTINCT FROM 'mean'
        UNION ALL
        SELECT
            'combo' AS name,
            ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP'] AS meant_for
        WHERE combo            IS DISTINCT FROM NULL
        UNION ALL
        SELECT
            'target' AS name,
            ['NDKL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew'] AS meant_for
        WHERE target            IS DISTINCT FROM NULL
        UNION ALL
        SELECT
            'judgments' AS name,
            ['EXPU', 'EXPRU', 'ERBR', 'NDKL', 'IAA', 'nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL'] AS meant_for
        WHERE judgments            IS DISTINCT FROM NULL
        UNION ALL
        SELECT
            'membership' AS name,
            ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL'] AS meant_for
        WHERE membership            IS DISTINCT FROM NULL
        
)

SELECT
    name,
    list_filter(chosen, lambda each: list_contains(meant_for, each)) AS users,
    list_filter(chosen, lambda each: NOT list_contains(meant_for, each)) AS others,
    meant_for
FROM _rfair_given;

-- The text that all spellings of a label share.
--
-- SELECT _rfair_folded('Gold ') AS tier, _rfair_folded('') AS blank;
--
--   tier  blank
--   gold  unknown
CREATE OR REPLACE MACRO _rfair_folded(spelling) AS
coalesce(nullif(regexp_replace(trim(regexp_replace(nfc_normalize(translate(lower(regexp_replace(spelling, '[\xAD\x{200B}\x{200E}\x{200F}\x{2060}\x{FEFF}]', '', 'g')), '！＂＃＄％＆＇（）＊＋，－．／０１２３４５６７８９：；＜＝＞？＠［＼］＾＿｀ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ｛｜｝～ς', '!"#$%&''()*+,-./0123456789:;<=>?@[\]^_`abcdefghijklmnopqrstuvwxyz{|}~σ')), '[\s\p{Z}]+', ' ', 'g')), '([^\d. ])\.$', '\1'), ''), 'unknown');

-- SQL for an expression's value as a key, in which 7, 7.0 and '7' are the same.
CREATE OR REPLACE MACRO _rfair_key_sql(expression_sql) AS
format($$CASE WHEN regexp_matches(typeof({0}), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace(({0})::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE ({0})::VARCHAR END$$, expression_sql);

-- One row, is_valid = true, unless `reviews` hold the TREC runs of several systems and are not sliced: then
-- it raises. slice_by decides the result's columns, so a macro cannot supply it as Python does.
CREATE OR REPLACE MACRO _rfair_require_one_system(reviews, is_sliced) AS TABLE
SELECT CASE
    WHEN min(rfair_system) != max(rfair_system) THEN error(concat(
        'The source holds several systems, such as ', min(rfair_system), ' and ', max(rfair_system),
        '. Measure each apart: slice_by := ''rfair_system''.'
    ))
    ELSE TRUE
END AS is_valid
FROM (
    -- A real column comes before this stand-in.
    SELECT
        *,
        NULL::BOOLEAN AS rfair_system
    FROM query_table(reviews)
)
WHERE NOT is_sliced AND typeof(rfair_system) != 'BOOLEAN';

-- NULL, unless one of these expressions would make several rows of a review: then it raises.
CREATE OR REPLACE MACRO _rfair_require_single_values(expressions) AS
list_transform(expressions, lambda each: CASE
    WHEN regexp_matches(split_part(json_serialize_sql('SELECT 1 ORDER BY ' || each)::VARCHAR, '"SUBQUERY"', 1), '(?i)"function_name":"(unnest|unlist|regexp_split_to_table|generate_subscripts)"')
        THEN error(concat('Several values: ', each, ' unnests a list', '. A review holds one position, so it takes one value. Ask of each element in turn, as in list_contains(tags, 7).'))
END)[1]::VARCHAR;

-- Passes on the rows of _rfair_narrow_sql, with position as a whole
-- number and without source_row. Raises on the first bad one.
CREATE OR REPLACE MACRO _rfair_valid_rows(unchecked, role := 'reviews', has_snapshots := FALSE) AS TABLE
SELECT candidate.* EXCLUDE (source_row) REPLACE (candidate.position::BIGINT AS position)
FROM query_table(unchecked) AS candidate
WHERE CASE WHEN CASE
        WHEN candidate.item_id IS NULL THEN 'NULL item id'
        WHEN typeof(candidate.item_id) = 'DOUBLE' AND abs(try_cast(candidate.item_id::VARCHAR AS DOUBLE)) > 2 ** 53
            THEN 'rounded item id'
        WHEN candidate.position = '-inf'::DOUBLE THEN 'no ranking'
        WHEN candidate.position IS NULL AND candidate.observed IS NULL THEN 'NULL position'
        WHEN candidate.position < 1 THEN 'position below 1'
        WHEN candidate.position != floor(candidate.position) OR NOT isfinite(candidate.position)
            THEN 'fractional position'
        WHEN candidate.position NOT BETWEEN candidate.tie_first AND candidate.tie_last THEN 'position outside its tie'
        WHEN NOT isfinite(candidate.utility) THEN 'non-finite utility'
        WHEN candidate.snapshot IS NULL THEN 'NULL snapshot'
        WHEN has_snapshots AND candidate.reviewer < 0 THEN 'snapshot without a reviewer'
        WHEN candidate.observed < 0 OR NOT isfinite(candidate.observed) THEN 'negative or infinite exposure'
    END IS NULL THEN TRUE ELSE error(
    CASE CASE
        WHEN candidate.item_id IS NULL THEN 'NULL item id'
        WHEN typeof(candidate.item_id) = 'DOUBLE' AND abs(try_cast(candidate.item_id::VARCHAR AS DOUBLE)) > 2 ** 53
            THEN 'rounded item id'
        WHEN candidate.position = '-inf'::DOUBLE THEN 'no ranking'
        WHEN candidate.position IS NULL AND candidate.observed IS NULL THEN 'NULL position'
        WHEN candidate.position < 1 THEN 'position below 1'
        WHEN candidate.position != floor(candidate.position) OR NOT isfinite(candidate.position)
            THEN 'fractional position'
        WHEN candidate.position NOT BETWEEN candidate.tie_first AND candidate.tie_last THEN 'position outside its tie'
        WHEN NOT isfinite(candidate.utility) THEN 'non-finite utility'
        WHEN candidate.snapshot IS NULL THEN 'NULL snapshot'
        WHEN has_snapshots AND candidate.reviewer < 0 THEN 'snapshot without a reviewer'
        WHEN candidate.observed < 0 OR NOT isfinite(candidate.observed) THEN 'negative or infinite exposure'
    END
        WHEN 'no ranking' THEN concat('No ranking: ', 'there is no order_by and no position column', '. Pass order_by, such as "date DESC" (or "source_row" for the order of the rows), or add a position column.')
            WHEN 'NULL item id' THEN concat('NULL item id: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', CASE WHEN role = 'queries' THEN '. Fill in the id, or filter such rows out of the log.' ELSE '. Fill in the id, or make one list of such rows with an item_id (--item-id) like coalesce(item::VARCHAR, ''unknown'').' END)
            WHEN 'rounded item id' THEN concat('Rounded item id: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', '. Floating point cannot hold ids this long. Read the column as text.')
            WHEN 'NULL position' THEN concat('NULL position: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', CASE WHEN role = 'queries' THEN '. Give every row of the log a position, or filter out the items that were not shown.' ELSE '. Give every row a position, or rank with order_by.' END)
            WHEN 'position below 1' THEN concat('Position below 1: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', '. Positions start at 1. If yours are 0-based, add 1.')
            WHEN 'fractional position' THEN concat('Fractional position: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', CASE WHEN role = 'queries' THEN '. Positions are whole numbers. If the column is a score, number the rows of each query by it.' ELSE '. Positions are whole numbers. If the column is a score, rank with order_by.' END)
            WHEN 'position outside its tie' THEN concat('Position outside its tie: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', '. tie_first and tie_last belong to an earlier order. Leave both columns out.')
            WHEN 'non-finite utility' THEN concat('Non-finite utility: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', '. Use NULL where the utility is undefined, as in votes / nullif(total, 0).')
            WHEN 'NULL snapshot' THEN concat('NULL snapshot: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', '. Give every row its snapshot, or filter those rows out.')
            WHEN 'snapshot without a reviewer' THEN concat('Snapshot without a reviewer: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', '. Snapshots repeat a review, and the test must know the repeats. Pass reviewer_id; where reviewers are unknown, the id of the review serves, as in coalesce(reviewer_id, review_id).')
            WHEN 'negative or infinite exposure' THEN concat('Negative or infinite exposure: ', 'row ', candidate.source_row % 1000000000000, ' of the ', role,
    ', file ' || nullif(1 + candidate.source_row // 1000000000000, 1),
    ' (item ', coalesce(candidate.item_id::VARCHAR, 'NULL'), ')', '. Exposure is the attention that a review got: a finite number, and 0 or NULL if it was never shown.')
    END
) END;

-- SQL for the number, 0 or more, that stands for a reviewer's id in every stage.
CREATE OR REPLACE MACRO _rfair_author_sql(id_sql) AS
format($$(CASE
        WHEN regexp_full_match(typeof({0}), 'U?(TINYINT|SMALLINT|INTEGER|BIGINT)|BOOLEAN|FLOAT|DOUBLE|DATE|TIMESTAMP')
        THEN hash({0}) ELSE hash({0}::VARCHAR, '....' || {0}::VARCHAR) END >> 1)::BIGINT$$, id_sql);

-- CTEs from the rows of _rfair_identified_sql to _rfair_once, in which each review of a list has one row,
-- at its first place, with the number of its further _rfair_copies. In an adopted column, an id with too
-- many reviews in one list is shared by strangers, and so is missing too.
-- `labelled` and `listed` are the `opening` and `closing` of a query around such rows. The first adds
-- all that an order may read, and the second only _rfair_snapshot.
-- Most reviews are cleared by a hash of their keys and numbers. Only the rest are read in full.
CREATE OR REPLACE MACRO _rfair_counted_once_sql(
    labelled, listed, group_count, order_sql, may_be_adopted, settled, keep_repeats, only_sql
) AS
concat(
    CASE
        WHEN may_be_adopted THEN concat(
        $$_rfair_busy AS MATERIALIZED (
            SELECT hash(_rfair_item, _rfair_reviewer) AS _rfair_pair FROM ($$, listed['opening'], '_rfair_identified', listed['closing'], $$)
            WHERE _rfair_is_adopted AND _rfair_reviewer IS NOT NULL
            GROUP BY _rfair_pair, _rfair_snapshot HAVING count(*) > 5
        ),
        _rfair_crowds AS MATERIALIZED (
            SELECT DISTINCT _rfair_reviewer AS _rfair_crowd FROM ($$, listed['opening'], $$(
                SELECT *, row(*COLUMNS(lambda name: NOT regexp_full_match(name, '(?i)_rfair_.*|(source_row|filename|rowid)([_:]\d+)*'))) AS _rfair_content FROM _rfair_identified
                WHERE _rfair_is_adopted AND hash(_rfair_item, _rfair_reviewer) IN (FROM _rfair_busy)
            )$$, listed['closing'], $$)
            GROUP BY _rfair_item, _rfair_snapshot, _rfair_reviewer
            HAVING count(DISTINCT (_rfair_review, CASE WHEN _rfair_review IS NULL THEN _rfair_content END))
                > 5$$,
            ' UNION SELECT crowd FROM ' || settled || ' WHERE crowd IS NOT NULL', $$
        ),
        _rfair_signed AS NOT MATERIALIZED (
            FROM _rfair_identified WHERE NOT _rfair_is_adopted
            UNION ALL
            SELECT _rfair_identified.* REPLACE (CASE WHEN _rfair_crowd IS NULL THEN _rfair_reviewer END AS _rfair_reviewer)
            FROM _rfair_identified LEFT JOIN _rfair_crowds ON _rfair_reviewer = _rfair_crowd WHERE _rfair_is_adopted
        )$$
    )
        ELSE '_rfair_signed AS NOT MATERIALIZED (FROM _rfair_identified)'
    END,
    ', ',
    CASE
        WHEN keep_repeats THEN '_rfair_once AS NOT MATERIALIZED (SELECT *, 0 AS _rfair_copies FROM _rfair_signed)'
        ELSE concat(
            concat(
        $$_rfair_suspects AS MATERIALIZED (
            SELECT _rfair_hash >> 32 AS _rfair_suspect FROM (
                SELECT xor(hash(_rfair_item, _rfair_written_id), hash(_rfair_snapshot) >> 32) AS _rfair_hash
                FROM ($$, listed['opening'], '_rfair_identified', listed['closing'], $$)
                WHERE _rfair_written_id IS NOT NULL$$, ' AND ' || only_sql, $$
                UNION ALL
                SELECT xor(_rfair_pair, hash(UNPACK(
                    CASE WHEN regexp_matches(typeof(COLUMNS(*)), 'VARCHAR|JSON|BLOB') THEN 0 ELSE hash(COLUMNS(*)) END
                )) >> 32)
                FROM (
                    SELECT hash(_rfair_item, _rfair_reviewer) AS _rfair_pair, COLUMNS(lambda name: NOT regexp_full_match(name, '(?i)_rfair_.*|(source_row|filename|rowid)([_:]\d+)*')) FROM _rfair_signed
                    WHERE _rfair_written_id IS NULL AND _rfair_reviewer IS NOT NULL$$, ' AND ' || only_sql, $$
                )
            )
            QUALIFY _rfair_hash = lag(_rfair_hash) OVER (ORDER BY _rfair_hash ASC)
        )$$
    ),
            $$, _rfair_once AS NOT MATERIALIZED (
                SELECT *, 0 AS _rfair_copies FROM _rfair_signed
                ANTI JOIN _rfair_suspects ON CASE WHEN _rfair_written_id IS NOT NULL THEN hash(_rfair_item, _rfair_written_id) >> 32
        WHEN _rfair_reviewer IS NOT NULL THEN hash(_rfair_item, _rfair_reviewer) >> 32 END = _rfair_suspect
                UNION ALL
                SELECT unnest(_rfair_row), CASE WHEN _rfair_review IS NULL AND _rfair_reviewer IS NULL THEN 0 ELSE count(*) OVER _rfair_same - 1 END::INTEGER
                FROM (
                    SELECT *, (_rfair_reviewer, NULL$$,
            list_aggregate(
                list_transform(range(group_count), lambda each: concat(', _rfair_group_', each + 1)), 'string_agg', ''
            ),
            ') AS _rfair_whose FROM (', labelled['opening'], $$(
                        SELECT *, _rfair_candidate AS _rfair_row, row(*COLUMNS(lambda name: NOT regexp_full_match(name, '(?i)_rfair_.*|(source_row|filename|rowid)([_:]\d+)*'))) AS _rfair_content FROM _rfair_signed AS _rfair_candidate
                        WHERE (typeof(_rfair_review) != 'BOOLEAN' OR typeof(_rfair_reviewer) != 'BOOLEAN')
                            AND CASE WHEN _rfair_written_id IS NOT NULL THEN hash(_rfair_item, _rfair_written_id) >> 32
        WHEN _rfair_reviewer IS NOT NULL THEN hash(_rfair_item, _rfair_reviewer) >> 32 END IN (FROM _rfair_suspects)
                    )$$, replace(labelled['closing'], '/* _rfair_scanned */', ' SEMI JOIN (FROM _rfair_suspects LIMIT 1) ON true'), $$) AS reviews
                ) AS reviews
                WINDOW _rfair_same AS (
                    PARTITION BY _rfair_item, _rfair_snapshot, _rfair_review,
                        CASE WHEN _rfair_review IS NULL THEN _rfair_content END
                )
                QUALIFY CASE
                    WHEN _rfair_review IS NULL AND _rfair_reviewer IS NULL THEN true
                    WHEN _rfair_review IS NOT NULL
                        AND _rfair_whose IS DISTINCT FROM first(_rfair_whose) OVER _rfair_same THEN error(concat('Shared review id: ', 'the id ', _rfair_review, ' is on reviews of item ', _rfair_item, ' that differ in reviewer or group', '. Ids may restart on each page. Pass keep_repeats (--keep-repeats) to count every row, or name a unique id with review_id.'))
                    ELSE row_number() OVER (_rfair_same ORDER BY $$, order_sql, $$, source_row ASC) = 1
                END
            )$$
        )
    END
);

-- A subquery that reads a file or glob, with filename and source_row. As in Python, page2 comes
-- before page10, and what Spark or macOS left beside the data is not read.




CREATE OR REPLACE MACRO _rfair_files_sql(source) AS
format(
    concat(
        '(SELECT * EXCLUDE (_rfair_path, _rfair_row',
        CASE
            WHEN NOT regexp_matches(source, '[*?\[]') THEN '), _rfair_path AS filename, _rfair_row'
            WHEN regexp_matches(source, '(?i)\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd|brotli|lz4))?$')
                THEN ', _rfair_file), _rfair_path AS filename, _rfair_file * 1000000000000 + _rfair_row'
            ELSE ', _rfair_file), _rfair_path AS filename, row_number() OVER (ORDER BY _rfair_file ASC, _rfair_row ASC)'
        END,
        ' AS source_row FROM (SELECT {4} FROM ', CASE
        WHEN contains(regexp_extract(source, '^[^*?\[]*/'), '=') THEN $$(SELECT *, {2} AS _rfair_row FROM {0}, filename := '_rfair_path',
            hive_partitioning := false)) POSITIONAL JOIN (
                SELECT COLUMNS(lambda name: NOT contains('/' || regexp_replace('{3}', '([^/]+=[^/]*/)*$', ''), '/' || name || '='))
                FROM {0})
            )$$
        ELSE $$(SELECT *, {2} AS _rfair_row FROM {0}, filename := '_rfair_path'))$$
    END, ')',
        CASE WHEN regexp_matches(source, '[*?\[]') THEN ' JOIN ' || $$(
        SELECT file AS _rfair_path, row_number() OVER (ORDER BY
            regexp_replace(regexp_replace(file, '\d+', repeat('0', 20) || '\0', 'g'), '0*(\d{{20}})', '\1', 'g') ASC, file ASC
        ) - 1 AS _rfair_file
        FROM glob('{1}')
        WHERE len(regexp_extract_all('/' || file, '/(\.[^./]|~\$|__MACOSX/|_(SUCCESS|temporary|committed|started|(common_)?metadata))')) <= len(regexp_extract_all('/{1}', '/(\.[^./]|~\$|__MACOSX/|_(SUCCESS|temporary|committed|started|(common_)?metadata))')) AND (
            SELECT CASE WHEN count(*) = 0 THEN true ELSE error(
                '{1} is in a Delta, Iceberg or Hudi table, whose folder also holds the files that were replaced. '
                || 'Make a view of the table, as with delta_scan or iceberg_scan, and name that.'
            ) END
            FROM glob(flatten(list_transform(
                [regexp_replace('{3}', '(^|/)(data/)?([^/]+=[^/]*/)*$', '\1'), regexp_replace('{1}', '[^/]*$', '')],
                lambda root: [root || '_delta_log/*', root || 'metadata/*.metadata.json', root || '.hoodie/*']
            )))
        )
    )$$ || ' USING (_rfair_path)' END,
        ')'
    ),
    format(CASE
        WHEN regexp_matches(source, '(?i)\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd|brotli|lz4))?$') THEN $$read_parquet('{}', union_by_name := true$$
        WHEN regexp_matches(source, '(?i)jsonl?(\.(gz|zst))?$') THEN $$read_json('{}'$$
        ELSE $$read_csv('{}', auto_type_candidates := ['BIGINT', 'DOUBLE', 'DATE', 'TIMESTAMP', 'VARCHAR']$$
    END, replace(source, '''', '''''')), replace(source, '''', ''''''), CASE WHEN regexp_matches(source, '(?i)\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd|brotli|lz4))?$') THEN 'file_row_number + 1' ELSE 'row_number() OVER ()' END, replace(regexp_extract(source, '^[^*?\[]*/'), '''', ''''''), CASE WHEN regexp_matches(source, '(?i)\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd|brotli|lz4))?$') OR regexp_matches(source, '(?i)jsonl?(\.(gz|zst))?$') THEN '*' ELSE $$CASE
        WHEN typeof(COLUMNS('(?s)^(?:''(''*(?:\s*[=+\-@]|[\t\r]).*)|(.*))$')) = 'VARCHAR' AND prefix(COLUMNS('(?s)^(?:''(''*(?:\s*[=+\-@]|[\t\r]).*)|(.*))$')::VARCHAR, '''')
        THEN cast_to_type(regexp_replace(COLUMNS('(?s)^(?:''(''*(?:\s*[=+\-@]|[\t\r]).*)|(.*))$')::VARCHAR, '^''(''*(?:\s*[=+\-@]|[\t\r]))', '\1'), COLUMNS('(?s)^(?:''(''*(?:\s*[=+\-@]|[\t\r]).*)|(.*))$'))
        ELSE COLUMNS('(?s)^(?:''(''*(?:\s*[=+\-@]|[\t\r]).*)|(.*))$')
    END AS "\1\2"$$ END
);

-- SQL for a position, once each tie that the rows record is put in the order of source_row.
CREATE OR REPLACE MACRO _rfair_in_row_order_sql(list_sql, position_sql) AS
concat(
    'coalesce(tie_first::BIGINT - 1 + row_number() OVER (PARTITION BY ', list_sql,
    ', tie_first ORDER BY source_row ASC), ', position_sql, ')'
);

-- The column's name, if order_by is a lone ascending key that may hold the positions that a site showed.
-- It has position or rank as a word.
--
-- SELECT _rfair_recorded_key('reviewRank') AS one, _rfair_recorded_key('ranking') AS other;
--
--   one         other
--   reviewRank  NULL
CREATE OR REPLACE MACRO _rfair_recorded_key(order_by) AS
list_filter(
    [regexp_extract(order_by::VARCHAR, '(?i)^\s*(?:"?reviews"?\.)?(?:"([^"]+)"|([\w ]+?))(?:\s+asc)?(?:\s+nulls\s+(?:first|last))?\s*$', 1) || regexp_extract(order_by::VARCHAR, '(?i)^\s*(?:"?reviews"?\.)?(?:"([^"]+)"|([\w ]+?))(?:\s+asc)?(?:\s+nulls\s+(?:first|last))?\s*$', 2)],
    lambda name: regexp_matches(name, '(?i:(^|[^a-z])(position|rank)([^a-z]|$))|[a-z](Position|Rank)([^a-z]|$)') AND NOT regexp_matches(name, '(?i)\sdesc(\s|$)')
)[1];

-- A query for one row on the column _rfair_recorded of _rfair_described: whether it can be positions, as
-- whole numbers that are unique in each list (is_recorded); the `shift` that makes them start at 1; and
-- whether the list of `item` has gaps beyond those that its copies leave (has_gaps).
-- `settled` names a table of such rows, each for a part of the lists, to read instead.
CREATE OR REPLACE MACRO _rfair_recorded_sql(settled) AS
$$SELECT *, is_unique AND lowest >= 0 AS is_recorded, (lowest = 0)::INTEGER AS shift, spare + shift > 0 AS has_gaps
FROM (
    SELECT arg_max(item, (spare, item)) AS item, min(lowest) AS lowest, max(spare) AS spare,
        bool_and(is_unique) AS is_unique
    FROM $$ || coalesce(settled, $$(
        SELECT _rfair_item::VARCHAR AS item, min(_rfair_recorded) AS lowest,
            max(_rfair_recorded) - sum(1 + _rfair_copies) AS spare,
            count(DISTINCT _rfair_recorded) FILTER (_rfair_recorded % 1 = 0) = count(*) AS is_unique
        FROM _rfair_described GROUP BY _rfair_item, _rfair_snapshot
    )$$) || ')';

-- The last key of an order. A file is often sorted by group, so tied rows go by a hash of their number:
-- h·h mod p, where h = (source_row mod p)·1327217885 mod p. It is plain arithmetic, and so the same in
-- every version and engine. The low bits part two rows that have the same hash.
CREATE OR REPLACE MACRO _rfair_tie_break_sql(ties) AS
CASE
    WHEN ties = 'share' THEN '((source_row::BIGINT % 2147483647 * 1327217885 % 2147483647) * (source_row::BIGINT % 2147483647 * 1327217885 % 2147483647) % 2147483647 << 32) + (source_row::BIGINT & 4294967295)'
    WHEN ties = 'source_row' THEN 'source_row'
    ELSE error(concat('ties is "share" or "source_row", not "', ties, '".'))
END;

-- The rows of `strata` with their terms z_1, z_2, …, centred within lists.
CREATE OR REPLACE MACRO _rfair_centred_terms(strata, list_terms) AS TABLE
SELECT
    reviews.*,
        coalesce(ln(among_all_1 / (1 - among_all_1)), ln(among_all_2 / (1 - among_all_2)), 0) - means.mean_1 AS z_1,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN ln(among_all_2 / (1 - among_all_2)) ELSE 0 END - means.mean_2 AS z_2,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN ln(among_all_1 / (1 - among_all_1)) * ln(among_all_1 / (1 - among_all_1)) ELSE 0 END - means.mean_3 AS z_3,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN ln(among_all_1 / (1 - among_all_1)) * ln(among_all_2 / (1 - among_all_2)) ELSE 0 END - means.mean_4 AS z_4,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN ln(among_all_2 / (1 - among_all_2)) * ln(among_all_2 / (1 - among_all_2)) ELSE 0 END - means.mean_5 AS z_5,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_1 ELSE 0 END - means.mean_6 AS z_6,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_2 ELSE 0 END - means.mean_7 AS z_7,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_1 * among_list_1 ELSE 0 END - means.mean_8 AS z_8,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_1 * among_list_2 ELSE 0 END - means.mean_9 AS z_9,
        CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN among_list_2 * among_list_2 ELSE 0 END - means.mean_10 AS z_10
FROM query_table(strata) AS reviews
LEFT JOIN query_table(list_terms) AS means USING (family, list);

-- Adds p_adjusted and verdict to rows that have reviews, p_value, `effect`, which is 0 at parity, and `test`.
-- Rows with one `test` are mirror images, and count once, with their larger p-value.
-- Holm's correction spans all rows but those with too few reviews: each p-value times the number of
-- tests not yet passed, and never below an earlier one. Lists that are cut can show a gap, but clear nobody.
CREATE OR REPLACE MACRO _rfair_judged(
    tested, cut_lists, alpha, min_effect, min_reviews, above := 'over-exposed', below := 'under-exposed'
) AS TABLE
WITH _rfair_counted AS (
        SELECT
            *,
            p_value IS NOT NULL AND reviews >= min_reviews AS is_counted,
            max(p_value) OVER (PARTITION BY is_counted, test) AS worst,
            1 / count(*) OVER (PARTITION BY is_counted, test) AS part
        FROM query_table(tested)
    ),

    _rfair_stepped AS (
        SELECT
            *,
            worst * sum(part) OVER (PARTITION BY is_counted ORDER BY worst DESC) AS stepped
        FROM _rfair_counted
    ),

    _rfair_adjusted AS (
        SELECT
            * EXCLUDE (test, is_counted, worst, part, stepped),
            CASE
                WHEN is_counted THEN least(1, max(stepped) OVER (PARTITION BY is_counted ORDER BY worst))
            END AS p_adjusted
        FROM _rfair_stepped
    )

SELECT
    * EXCLUDE (effect),
    CASE
        WHEN reviews < min_reviews THEN 'too few'
        WHEN (SELECT lists.is_unreadable FROM query_table(cut_lists) AS lists) THEN 'incomplete'
        WHEN p_adjusted < alpha AND effect > min_effect THEN above
        WHEN p_adjusted < alpha AND -effect > min_effect THEN below
        WHEN (SELECT lists.is_cut FROM query_table(cut_lists) AS lists) THEN 'incomplete'
        WHEN p_adjusted < alpha THEN 'negligible'
        ELSE 'no evidence'
    END AS verdict
FROM _rfair_adjusted
WHERE CASE
        WHEN (alpha > 0 AND alpha < 1) IS NOT TRUE THEN error('alpha must lie between 0 and 1, as 0.05 does.')
        WHEN (min_effect >= 0 AND min_reviews >= 0) IS NOT TRUE THEN error('min_effect and min_reviews must be 0 or more.')
        ELSE TRUE
    END;

-- The variance of a sum of ψ, clustered by reviewer and, if there are enough items, by item; with its
-- effective degrees of freedom. `moments` has the number of items; Σψ² and Σψ⁴
-- over items and over reviewers; Σψ² over units; and sums of a·a, h·h and 1 over the pairs of a reviewer's units.
-- Its `telling_items` are those in which the order matters and that hold a member, or a non-member if they are fewer.
-- Its `design_effect` is that of _rfair_design_effects, or NULL.
CREATE OR REPLACE MACRO _rfair_clustered(moments) AS TABLE
WITH _rfair_variance_parts AS (
    SELECT
        *,
        telling_items >= 10 AS has_items,
        greatest(0, reviewer2 - unit2, CASE WHEN pairs > 0 THEN (pairs_a * pairs_h) / (pairs) ELSE 0 END) AS by_reviewers
    FROM query_table(moments)
)

SELECT
    estimate,
    -- greatest() and least() pass over NULL. A sum that is only rounding says nothing.
    greatest(
        coalesce(design_effect, 1) * (unit2 + by_reviewers),
        CASE WHEN has_items THEN item2 * items / (items - 1) + by_reviewers END
    ) AS variance,
    greatest(2, least(
        1e6,
        CASE WHEN reviewer2 > 1e-12 * unit2 THEN (3 * reviewer2 ** 2) / nullif(reviewer4, 0) END,
        CASE WHEN has_items THEN items - 1 END,
        CASE WHEN has_items AND item2 > 1e-12 * unit2 THEN (3 * item2 ** 2) / nullif(item4, 0) END
    )) AS df
FROM _rfair_variance_parts;

-- The sums over clusters that _rfair_clustered takes, from a row for each estimate, item and reviewer.
CREATE OR REPLACE MACRO _rfair_unit_moments(unit_terms) AS TABLE
WITH _rfair_item_terms AS (
    SELECT
        estimate,
        sum(times * psi) ** 2 AS square
    FROM query_table(unit_terms)
    GROUP BY estimate, item_id
),

_rfair_reviewer_terms AS (
    SELECT
        estimate,
        max(times) AS times,
        sum(psi) ** 2 AS square,
        sum(times * psi * psi) AS unit2,
        sum(a) ** 2 - sum(a * a) AS pairs_a,
        sum(h) ** 2 - sum(h * h) AS pairs_h,
        count(*) * (count(*) - 1) AS pairs
    FROM query_table(unit_terms)
    GROUP BY estimate, reviewer
),

_rfair_item_moments AS (
    SELECT
        estimate,
        count(*) AS items,
        sum(square) AS item2,
        sum(square * square) AS item4
    FROM _rfair_item_terms
    GROUP BY estimate
),

_rfair_reviewer_moments AS (
    SELECT
        estimate,
        sum(times * square) AS reviewer2,
        sum(times * square * square) AS reviewer4,
        sum(COLUMNS('unit2|pairs'))
    FROM _rfair_reviewer_terms
    GROUP BY estimate
)

SELECT * FROM _rfair_item_moments INNER JOIN _rfair_reviewer_moments USING (estimate);

-- For each of `differences`, sums over the clusters of its slice and of the baseline:
-- Σψ², Σψ⁴ and Σa². A cluster is the rows of `terms` that share item_id and reviewer.
-- paired.jinja has the method. The baseline is paired with itself too, which gives its totals.
CREATE OR REPLACE MACRO _rfair_paired_sums(terms, differences) AS TABLE
WITH _rfair_paired_members AS MATERIALIZED (
    SELECT
        family,
        baseline_family,
        group_number,
        item_id,
        reviewer,
        sum(own) AS own,
        sum(a) AS a
    FROM query_table(terms)
    GROUP BY family, baseline_family, group_number, item_id, reviewer
),

_rfair_baseline_members AS (
    SELECT * FROM _rfair_paired_members
    WHERE family = baseline_family
),

_rfair_paired_totals AS MATERIALIZED (
    SELECT
        family,
        baseline_family,
        item_id,
        reviewer,
        sum(a) AS a
    FROM _rfair_paired_members
    GROUP BY family, baseline_family, item_id, reviewer
),

_rfair_baseline_totals AS (
    SELECT * FROM _rfair_paired_totals
    WHERE family = baseline_family
),

_rfair_paired_clusters AS MATERIALIZED (
    SELECT
        later.family,
        later.baseline_family,
        later.item_id,
        later.reviewer,
        earlier.family IS NOT NULL AS is_shared,
        coalesce(earlier.a, 0) AS base_a,
        later.a - base_a AS a_change
    FROM _rfair_paired_totals AS later
    LEFT JOIN _rfair_baseline_totals AS earlier USING (baseline_family, item_id, reviewer)
),

_rfair_paired_slice_sums AS MATERIALIZED (
    SELECT
                    fsum(a_change * a_change) AS psi2_0,
                    fsum(a_change * base_a) AS psi2_1,
                    fsum(base_a * base_a) AS psi2_2,
                fsum(base_a * base_a) AS base_psi2,
                    fsum(a_change * a_change * a_change * a_change) AS psi4_0,
                    fsum(a_change * a_change * a_change * base_a) AS psi4_1,
                    fsum(a_change * a_change * base_a * base_a) AS psi4_2,
                    fsum(a_change * base_a * base_a * base_a) AS psi4_3,
                    fsum(base_a * base_a * base_a * base_a) AS psi4_4,
                fsum(base_a * base_a * base_a * base_a) AS base_psi4,
                    fsum(a_change * a_change) AS a2_0,
                    fsum(a_change * base_a) AS a2_1,
                    fsum(base_a * base_a) AS a2_2,
                fsum(base_a * base_a) AS base_a2,
        family
    FROM _rfair_paired_clusters
    GROUP BY family
),

-- A row for each cluster of a slice and each group that it holds, there or in the baseline.
_rfair_paired_cells AS (
    SELECT
        family,
        group_number,
        item_id,
        reviewer,
        sum(COLUMNS('own'))
    FROM (
        SELECT
            * EXCLUDE (baseline_family, a),
            0 AS base_own
        FROM _rfair_paired_members
        WHERE family != baseline_family
        UNION ALL BY NAME
        SELECT
            clusters.family,
            members.group_number,
            item_id,
            reviewer,
            -members.own AS own,
            -members.own AS base_own
        FROM _rfair_paired_clusters AS clusters
        INNER JOIN _rfair_baseline_members AS members USING (baseline_family, item_id, reviewer)
        WHERE clusters.is_shared
    )
    GROUP BY family, group_number, item_id, reviewer
),

_rfair_paired_values AS (
    SELECT
            (-exposure_lift) * a_change + (-effect) * base_a AS psi_without,
            psi_without + own AS psi_with,
            (baseline_lift) * base_a AS base_psi_without,
            base_psi_without + base_own AS base_psi_with,
        family,
        group_number
    FROM _rfair_paired_cells
    -- Outer joins keep their order. The planner might first pair every cluster with every group.
    LEFT JOIN _rfair_paired_clusters USING (family, item_id, reviewer)
    LEFT JOIN query_table(differences) USING (family, group_number)
),

_rfair_paired_member_sums AS MATERIALIZED (
    SELECT
                    fsum(psi_with * psi_with) AS psi2_with,
                    fsum(psi_without * psi_without) AS psi2_without,
                    fsum(psi_with * psi_with * psi_with * psi_with) AS psi4_with,
                    fsum(psi_without * psi_without * psi_without * psi_without) AS psi4_without,
                    fsum(base_psi_with * base_psi_with) AS base_psi2_with,
                    fsum(base_psi_without * base_psi_without) AS base_psi2_without,
                    fsum(base_psi_with * base_psi_with * base_psi_with * base_psi_with) AS base_psi4_with,
                    fsum(base_psi_without * base_psi_without * base_psi_without * base_psi_without) AS base_psi4_without,
        family,
        group_number
    FROM _rfair_paired_values
    GROUP BY family, group_number
)

SELECT
                    members.psi2_with
        + CASE WHEN 1 * (-exposure_lift) * (-exposure_lift) * later.psi2_0 + 2 * (-exposure_lift) * (-effect) * later.psi2_1 + 1 * (-effect) * (-effect) * later.psi2_2 - members.psi2_without > 1e-14 * (1 * (-exposure_lift) * (-exposure_lift) * later.psi2_0 + 1 * (-effect) * (-effect) * later.psi2_2) THEN 1 * (-exposure_lift) * (-exposure_lift) * later.psi2_0 + 2 * (-exposure_lift) * (-effect) * later.psi2_1 + 1 * (-effect) * (-effect) * later.psi2_2 - members.psi2_without ELSE 0 END
        + CASE WHEN (baseline_lift) ** 2 * (earlier.base_psi2 - later.base_psi2) + (base_members.base_psi2_with - members.base_psi2_with) - (base_members.base_psi2_without - members.base_psi2_without) > 1e-14 * ((baseline_lift) ** 2 * earlier.base_psi2 + base_members.base_psi2_with) THEN (baseline_lift) ** 2 * (earlier.base_psi2 - later.base_psi2) + (base_members.base_psi2_with - members.base_psi2_with) - (base_members.base_psi2_without - members.base_psi2_without) ELSE 0 END
 AS psi2,
                    members.psi4_with
        + CASE WHEN 1 * (-exposure_lift) * (-exposure_lift) * (-exposure_lift) * (-exposure_lift) * later.psi4_0 + 4 * (-exposure_lift) * (-exposure_lift) * (-exposure_lift) * (-effect) * later.psi4_1 + 6 * (-exposure_lift) * (-exposure_lift) * (-effect) * (-effect) * later.psi4_2 + 4 * (-exposure_lift) * (-effect) * (-effect) * (-effect) * later.psi4_3 + 1 * (-effect) * (-effect) * (-effect) * (-effect) * later.psi4_4 - members.psi4_without > 1e-14 * (1 * (-exposure_lift) * (-exposure_lift) * (-exposure_lift) * (-exposure_lift) * later.psi4_0 + 1 * (-effect) * (-effect) * (-effect) * (-effect) * later.psi4_4) THEN 1 * (-exposure_lift) * (-exposure_lift) * (-exposure_lift) * (-exposure_lift) * later.psi4_0 + 4 * (-exposure_lift) * (-exposure_lift) * (-exposure_lift) * (-effect) * later.psi4_1 + 6 * (-exposure_lift) * (-exposure_lift) * (-effect) * (-effect) * later.psi4_2 + 4 * (-exposure_lift) * (-effect) * (-effect) * (-effect) * later.psi4_3 + 1 * (-effect) * (-effect) * (-effect) * (-effect) * later.psi4_4 - members.psi4_without ELSE 0 END
        + CASE WHEN (baseline_lift) ** 4 * (earlier.base_psi4 - later.base_psi4) + (base_members.base_psi4_with - members.base_psi4_with) - (base_members.base_psi4_without - members.base_psi4_without) > 1e-14 * ((baseline_lift) ** 4 * earlier.base_psi4 + base_members.base_psi4_with) THEN (baseline_lift) ** 4 * (earlier.base_psi4 - later.base_psi4) + (base_members.base_psi4_with - members.base_psi4_with) - (base_members.base_psi4_without - members.base_psi4_without) ELSE 0 END
 AS psi4,
                    1 * (1 / s) * (1 / s) * later.a2_0 + 2 * (1 / s) * (1 / s - 1 / baseline_s) * later.a2_1 + 1 * (1 / s - 1 / baseline_s) * (1 / s - 1 / baseline_s) * later.a2_2 + CASE WHEN (-1 / baseline_s) ** 2 * (earlier.base_a2 - later.base_a2) > 1e-14 * ((-1 / baseline_s) ** 2 * earlier.base_a2) THEN (-1 / baseline_s) ** 2 * (earlier.base_a2 - later.base_a2) ELSE 0 END
 AS a2,
    compared.estimate
FROM query_table(differences) AS compared
LEFT JOIN _rfair_paired_slice_sums AS later ON compared.family = later.family
LEFT JOIN _rfair_paired_slice_sums AS earlier ON compared.baseline_family = earlier.family
LEFT JOIN _rfair_paired_member_sums AS members
    ON compared.family = members.family AND compared.group_number = members.group_number
LEFT JOIN _rfair_paired_member_sums AS base_members
    ON compared.baseline_family = base_members.family AND compared.group_number = base_members.group_number;

-- How alike the rows of a list are that lie 0, 1, 2, … rows apart: estimate, lag, and the sums dd and gg.
-- `series` has a row per estimate and review: item_id, snapshot, position, tie_first, review_time,
-- d, which is centred within its list, and g. Only lists in which g varies count, as no other adds to a variance.
-- A tie has no order, so it gives the mean over all of its orders.
-- `rising` and `falling` count the lists in which time does that anywhere.
CREATE OR REPLACE MACRO _rfair_lagged(series) AS TABLE
WITH _rfair_places AS (
    SELECT
        estimate,
        item_id,
        snapshot,
        coalesce(tie_first, position) AS place,
        count(*) AS k,
        avg(d) AS d,
        avg(g) AS g,
        var_pop(d) AS d_variance,
        var_pop(g) AS g_variance,
        min(review_time) AS earliest,
        max(review_time) AS latest
    FROM query_table(series)
    WHERE coalesce(tie_first, position) <= 2048
    GROUP BY ALL
),

_rfair_sequences AS (
    SELECT
        estimate,
        sum(k * g) / sum(k) AS mean_g,
        flatten(list(repeat([d], k) ORDER BY place)) AS ds,
        flatten(list(repeat([g], k) ORDER BY place)) AS gs,
        list([k, d_variance, g_variance]) FILTER (k > 1) AS ties,
        list(earliest ORDER BY place) FILTER (earliest IS NOT NULL) AS times,
        coalesce(bool_or(earliest < latest), FALSE) AS is_mixed
    FROM _rfair_places
    GROUP BY estimate, item_id, snapshot
    HAVING min(g) < max(g) OR max(g_variance) > 0
),

_rfair_centred AS (
    SELECT
        estimate,
        ds,
        ties,
        list_transform(gs, lambda g: g - mean_g) AS rs,
        (is_mixed OR times != list_reverse_sort(times)) IS TRUE AS rises,
        (is_mixed OR times != list_sort(times)) IS TRUE AS falls,
        times IS NOT NULL AND NOT (rises AND falls) AS may_be_timed
    FROM _rfair_sequences
)

SELECT
    estimate,
    lags.lag,
        -- Two rows of a tie are less alike than a row and itself, by what their mean leaves out.
        sum(list_dot_product(
            list_slice(ds, 1, len(ds) - lags.lag), list_slice(ds, lags.lag + 1, len(ds))
        ) + coalesce(list_sum(list_transform(
            ties, lambda tie: tie[2] * CASE
                WHEN lags.lag = 0 THEN tie[1] ELSE -greatest(0, tie[1] - lags.lag) / (tie[1] - 1)
            END
        )), 0)) AS dd,
        -- Two rows of a tie are less alike than a row and itself, by what their mean leaves out.
        sum(list_dot_product(
            list_slice(rs, 1, len(ds) - lags.lag), list_slice(rs, lags.lag + 1, len(ds))
        ) + coalesce(list_sum(list_transform(
            ties, lambda tie: tie[3] * CASE
                WHEN lags.lag = 0 THEN tie[1] ELSE -greatest(0, tie[1] - lags.lag) / (tie[1] - 1)
            END
        )), 0)) AS gg,
    count_if(rises)::DOUBLE AS rising,
    count_if(falls)::DOUBLE AS falling
FROM _rfair_centred
INNER JOIN range(33) AS lags (lag) ON lags.lag < CASE WHEN may_be_timed THEN len(ds) ELSE 1 END
GROUP BY estimate, lags.lag;

-- Some of `coded_reviews` as _rfair_grouped_reviews would give them, if each lead were a grouping.
CREATE OR REPLACE MACRO _rfair_lead_reviews(reviews, leads) AS TABLE
SELECT
    coded.*,
    chosen.lead::VARCHAR AS group_by,
    list_has_all(coded.own_levels, chosen.subgroup)::VARCHAR AS group_name
FROM query_table(reviews) AS coded
CROSS JOIN query_table(leads) AS chosen;

-- Sums powers over `members`, which has a row for each reviewer of each estimate: own, a, reviews and
-- shares within the group, and the last three over all of the reviewer's groups, as all_a and so on.
-- A row stands for so many `times` that reviewer.
CREATE OR REPLACE MACRO _rfair_member_powers(members, lifts) AS TABLE
SELECT
    estimate,
        fsum(times * own * (own - 2 * (lifted.exposure_share * all_a))) AS psi2,
    fsum(times * own * (own - 2 * (lifted.exposure_share * all_a)) * (own * (own - 2 * (lifted.exposure_share * all_a)) + 2 * (lifted.exposure_share * all_a) * (lifted.exposure_share * all_a))) AS psi4,
    fsum(times * a * all_a) AS a2,
    fsum(times * a * all_a * all_a * all_a) AS a4,
    sum(times * a * all_a * all_a) AS a3,
    fsum(times * a * a) AS own_a2,
    sum(times * member.reviews * member.reviews) AS own_reviews2,
    sum(times * member.reviews * all_reviews) AS reviews2,
    sum(times * shares * shares) AS own_shares2,
    sum(times * shares * all_shares) AS shares2
FROM query_table(members) AS member
INNER JOIN query_table(lifts) AS lifted USING (estimate)
GROUP BY estimate;

-- 1 if a higher value of a metric is better, and -1 if a lower one is.
CREATE OR REPLACE MACRO _rfair_flat_direction(metric, combo) AS
CASE WHEN list_contains(['nDCG', 'EER', 'GroupEER', 'TrecAWRF', 'MinSkew', 'Coverage', 'Entropy', 'MinMaxRatio'], coalesce(combo, metric)) THEN 1 ELSE -1 END;

-- The two-sided p-value of Student's t, exact at any df: the incomplete beta function I(df / (df + t²); df / 2, 1 / 2).
-- Its continued fraction (DLMF 8.17.22) is quick on one side of the mean, so the other takes the complement.
CREATE OR REPLACE MACRO _rfair_exact_t_p(t, df) AS
CASE
    WHEN t * t = 0 THEN 1
    WHEN isinf(t * t) THEN 0
    WHEN t * t > 3 * df / (df + 2) THEN exp(df / 2 * ln((df / (df + t * t))) + 5e-1 * ln((t * t / (df + t * t))) + lgamma(df / 2 + 5e-1) - lgamma(df / 2) - lgamma(5e-1))
    / (df / 2) / list_reduce(
        list_transform(range(400, 0, -1), lambda k: (df / (df + t * t)) / ((df / 2 + k - 1) * (df / 2 + k)) * CASE
            WHEN k % 2 = 0 THEN k // 2 * (5e-1 - k // 2)
            ELSE -(df / 2 + k // 2) * (df / 2 + 5e-1 + k // 2)
        END),
        lambda below, term: 1 + term / below, 1e0
    )
    ELSE 1 - exp(5e-1 * ln((t * t / (df + t * t))) + df / 2 * ln((df / (df + t * t))) + lgamma(5e-1 + df / 2) - lgamma(5e-1) - lgamma(df / 2))
    / (5e-1) / list_reduce(
        list_transform(range(400, 0, -1), lambda k: (t * t / (df + t * t)) / ((5e-1 + k - 1) * (5e-1 + k)) * CASE
            WHEN k % 2 = 0 THEN k // 2 * (df / 2 - k // 2)
            ELSE -(5e-1 + k // 2) * (5e-1 + df / 2 + k // 2)
        END),
        lambda below, term: 1 + term / below, 1e0
    )
END;

-- Student's quantile for a two-sided 95%, by Fisher's expansion.
CREATE OR REPLACE MACRO _rfair_t_quantile(df) AS
1.959963984540054e0 + (1.959963984540054e0 ** 3 + 1.959963984540054e0) / (4 * df) + (5 * 1.959963984540054e0 ** 5 + 16 * 1.959963984540054e0 ** 3 + 3 * 1.959963984540054e0) / (96 * df * df);

-- The complementary error function for z >= 0, with a relative error under 1e-8.
-- With t = 2 / (2 + z), ln(erfc(z) / t) + z² is smooth in t. These are the coefficients, in powers
-- of 2t − 1, of its least-squares fit at Chebyshev nodes.
CREATE OR REPLACE MACRO _rfair_erfc(z) AS
2 / (2 + z) * exp(
    -z * z
        + -6.717940851517e-01 * ((2 - z) / (2 + z)) ** 0
        + 6.726432205460e-01 * ((2 - z) / (2 + z)) ** 1
        + 4.734341752105e-02 * ((2 - z) / (2 + z)) ** 2
        + -4.689548216096e-02 * ((2 - z) / (2 + z)) ** 3
        + -9.874534918119e-03 * ((2 - z) / (2 + z)) ** 4
        + 8.823558177268e-03 * ((2 - z) / (2 + z)) ** 5
        + 1.770666117879e-03 * ((2 - z) / (2 + z)) ** 6
        + -2.339277722472e-03 * ((2 - z) / (2 + z)) ** 7
        + -1.827821402716e-04 * ((2 - z) / (2 + z)) ** 8
        + 6.579538446933e-04 * ((2 - z) / (2 + z)) ** 9
        + -3.211377358559e-05 * ((2 - z) / (2 + z)) ** 10
        + -1.546337880597e-04 * ((2 - z) / (2 + z)) ** 11
        + 1.337150391079e-05 * ((2 - z) / (2 + z)) ** 12
        + 2.072307002384e-05 * ((2 - z) / (2 + z)) ** 13
);

-- What _rfair_erfc takes, to give the two-sided p-value of Student's t: Wallace's normal equivalent, over √2.
CREATE OR REPLACE MACRO _rfair_t_tail(t, df) AS
(8 * df + 1) / (8 * df + 3) * sqrt(df * ln(1 + t ** 2 / df) / 2);

-- The attention that each reviewer `got` and is `due`, whatever the grouping.
-- `context` numbers the pairs of a slice and a query. Only Python runs this: its ranking has the
-- `item` of `item_numbers`, which is a faster key than the id.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_reviewer_totals(exposed_ranking, weights, item_numbers, has_snapshots) AS TABLE
WITH _rfair_context_lists AS MATERIALIZED (
    SELECT
        slice,
        item,
        snapshot,
        weight,
        due,
        dense_rank() OVER (ORDER BY slice, query)::INTEGER AS context
    FROM query_table(weights)
    INNER JOIN query_table(item_numbers) USING (item_id)
),

-- Queries that order the same items give dues that differ by a factor. So one, their `model`, sums every review.
_rfair_contexts AS MATERIALIZED (
    SELECT
        context,
        first_value(context) OVER same_items AS model,
        CASE WHEN first_value(fsum(due)) OVER same_items > 0 THEN (fsum(due)) / (first_value(fsum(due)) OVER same_items) ELSE 0 END AS factor
    FROM _rfair_context_lists
    GROUP BY slice, context
    WINDOW same_items AS (PARTITION BY slice, sum(hash(item)) ORDER BY fsum(due) DESC, context ASC)
),

_rfair_marked_lists AS MATERIALIZED (
    SELECT
        lists.*,
        context = model AS is_model
    FROM _rfair_context_lists AS lists
    INNER JOIN _rfair_contexts USING (context)
),

_rfair_model_totals AS (
    SELECT
        lists.context AS model,
        reviews.reviewer,
        sum(lists.weight * reviews.exposure) AS got,
        sum(lists.due) AS due,
        count(*)::DOUBLE AS reviews
    FROM query_table(exposed_ranking) AS reviews
    -- On one small integer, the join is a look-up in an array.
    INNER JOIN _rfair_marked_lists AS lists ON reviews.item = lists.item AND (NOT has_snapshots OR reviews.snapshot = lists.snapshot)
    WHERE lists.is_model
    GROUP BY lists.context, reviews.reviewer
),

-- The others need only the reviews that readers reach.
_rfair_reached_totals AS (
    SELECT
        lists.context,
        reviews.reviewer,
        sum(lists.weight * reviews.exposure) AS got
    FROM query_table(exposed_ranking) AS reviews
    INNER JOIN _rfair_marked_lists AS lists ON reviews.item = lists.item AND (NOT has_snapshots OR reviews.snapshot = lists.snapshot)
    WHERE NOT lists.is_model AND lists.weight * reviews.exposure > 0 AND lists.weight > 0
    GROUP BY lists.context, reviews.reviewer
)

SELECT
    context,
    reviewer,
    CASE WHEN context = model THEN totals.got ELSE coalesce(reached.got, 0) END AS got,
    contexts.factor * totals.due AS due,
    totals.reviews
FROM _rfair_model_totals AS totals
INNER JOIN _rfair_contexts AS contexts USING (model)
LEFT JOIN _rfair_reached_totals AS reached USING (context, reviewer);

-- Totals are seldom exact, so they are read in up to six ways. For each `reading`, from 0, this gives how many
-- reviews of each kind are `hidden`. `kinds` has subject, item_id, snapshot, kind, total and held.
--
-- Ratings without text are never shown, and are usually kinder. Where there are any, the odds of a lower kind
-- among written reviews are taken as 1, 3 and ⅓ times those among the rest. Totals that fall short of what
-- is held may be older than the pages, and then each reading is also taken with the pages on top of them.
CREATE OR REPLACE MACRO _rfair_readings(kinds, total_lists) AS TABLE
WITH _rfair_cumulated AS (
    SELECT
        sorts.*,
        lists.written,
        lists.with_text AS f,
        sum(sorts.total) OVER (PARTITION BY subject, item_id, snapshot ORDER BY sorts.kind NULLS LAST)
        / lists.ratings AS share
    FROM query_table(kinds) AS sorts
    INNER JOIN query_table(total_lists) AS lists USING (item_id, snapshot)
    WHERE lists.ratings > 0
),

_rfair_tilted AS (
    SELECT
        *,
        f * odds + 1 - f + share * (odds - 1) AS b,
        2 * share * odds / (b + sqrt(greatest(0, b * b - 4 * f * (odds - 1) * share * odds))) AS written_share,
        floor(written_share * written + 0.500001) AS so_far
    FROM _rfair_cumulated
    CROSS JOIN (VALUES (0, 1e0), (1, 3e0), (2, 1 / 3e0)) AS tilts (tilt, odds)
    WHERE tilts.tilt = 0 OR (SELECT min(lists.with_text) < 1 FROM query_table(total_lists) AS lists)
),

_rfair_written_counts AS (
    SELECT
        *,
        so_far - lag(so_far, 1, 0) OVER (
            PARTITION BY subject, tilt, item_id, snapshot ORDER BY kind NULLS LAST
        ) AS count
    FROM _rfair_tilted
)

SELECT
    subject,
    tilt + 3 * is_on_top::INTEGER AS reading,
    is_on_top,
    item_id,
    snapshot,
    kind,
    CASE WHEN is_on_top THEN count ELSE greatest(0, count - held) END AS hidden
FROM _rfair_written_counts
CROSS JOIN (VALUES (FALSE), (TRUE)) AS ages (is_on_top)
QUALIFY NOT ages.is_on_top OR bool_or(tilt = 0 AND held > count) OVER (PARTITION BY subject);

-- WRE's numerator and divisor without visiting pairs. A cell is one group in one list.
-- In:  list_id, cell_id, x (attention), u (utility)
-- Out: list_id, cell_id, numerator, divisor, magnitude (of the terms that were added and taken away)
--
-- For pairs of a review in the cell and one outside it, with dx and du the first less the second:
--   numerator = Σ (dx·|du| − |dx|·du) / 2      pairs inside the cell cancel, so they may stay in
--   outranked = Σ |dx·du| where the cell's review is the more useful and the less exposed
--   divisor   = Σ dx·du + 2·(numerator + 2·outranked)

CREATE OR REPLACE MACRO _rfair_wre_running_sums(points) AS TABLE
WITH _rfair_medians AS (
    SELECT
        list_id,
        quantile_disc(x, 0.5) AS x,
        quantile_disc(u, 0.5) AS u
    FROM query_table(points)
    GROUP BY list_id
),

_rfair_centred AS MATERIALIZED (
    SELECT
        reviews.list_id,
        reviews.cell_id,
        reviews.x - medians.x AS x,
        reviews.u - medians.u AS u
    FROM query_table(points) AS reviews
    INNER JOIN _rfair_medians AS medians ON reviews.list_id = medians.list_id
),

-- Σ dx·|du| is Σ dx·du over less useful reviews, less the same over more useful ones; likewise
-- Σ |dx|·du. Their halved difference leaves only the two running sums.
_rfair_numerators AS (
    SELECT
        cell_id,
        (
        x * u * sum(1e0) OVER by_utility + sum(1e0 * x * u) OVER by_utility
        - x * sum(1e0 * u) OVER by_utility - u * sum(1e0 * x) OVER by_utility
    ) - (
        x * u * sum(1e0) OVER by_exposure + sum(1e0 * x * u) OVER by_exposure
        - x * sum(1e0 * u) OVER by_exposure - u * sum(1e0 * x) OVER by_exposure
    ) AS term
    FROM _rfair_centred
    WINDOW
        by_utility AS (PARTITION BY list_id ORDER BY u ROWS UNBOUNDED PRECEDING),
        by_exposure AS (PARTITION BY list_id ORDER BY x ROWS UNBOUNDED PRECEDING)
),

-- Each review is set against its whole list, and, to be taken away, against its own cell.
_rfair_levels AS (
    SELECT
        *,
        (dense_rank() OVER (PARTITION BY scope ORDER BY u) - 1)::INTEGER AS level
    FROM (
        SELECT
            cell_id,
            x,
            u,
            unnest([list_id, -cell_id]) AS scope
        FROM _rfair_centred
    )
),

_rfair_bits AS (
    SELECT
        scope,
        unnest(range(ceil(log2(max(level) + 1))::INTEGER))::INTEGER AS bit_number
    FROM _rfair_levels
    GROUP BY scope
),

-- Two levels first differ at exactly one bit, so each pair is met once: among the reviews that
-- share the higher bits, between one that has the bit and one that lacks it.
_rfair_halves AS (
    SELECT
        levels.cell_id,
        levels.scope,
        levels.x,
        levels.u,
        levels.scope * (1::BIGINT << 32) + ((levels.level >> bits.bit_number | 1)::BIGINT << bits.bit_number) AS block,
        (1 - (levels.level >> bits.bit_number & 1))::DOUBLE AS worse
    FROM _rfair_levels AS levels
    INNER JOIN _rfair_bits AS bits ON levels.scope = bits.scope
),

_rfair_outranked AS (
    SELECT
        cell_id,
        -sign(scope) * (
        x * u * sum(worse) OVER above + sum(worse * x * u) OVER above
        - x * sum(worse * u) OVER above - u * sum(worse * x) OVER above
    ) AS term
    FROM _rfair_halves
    WINDOW above AS (PARTITION BY block ORDER BY x DESC ROWS UNBOUNDED PRECEDING)
    QUALIFY worse = 0
),

_rfair_cell_sums AS (
    SELECT
        list_id,
        cell_id,
        (count(*) * sum(fsum((x * u))) OVER same_list + fsum((x * u)) * sum(count(*)) OVER same_list) - (fsum((x)) * sum(fsum((u))) OVER same_list
    + fsum((u)) * sum(fsum((x))) OVER same_list) AS signed_with_list,
        count(*) * sum(fsum(abs(x * u))) OVER same_list + fsum(abs(x * u)) * sum(count(*)) OVER same_list + fsum(abs(x)) * sum(fsum(abs(u))) OVER same_list
    + fsum(abs(u)) * sum(fsum(abs(x))) OVER same_list AS absolute_with_list,
        2 * (count(*) * fsum(x * u) - fsum(x) * fsum(u)) AS signed_within
    FROM _rfair_centred
    GROUP BY list_id, cell_id
    WINDOW same_list AS (PARTITION BY list_id)
),

_rfair_inversions AS (
    SELECT
        cell_id,
        fsum(term) FILTER (WHERE in_numerator) AS numerator,
        coalesce(fsum(term) FILTER (WHERE NOT in_numerator), 0) AS outranked
    FROM (
        SELECT
            *,
            TRUE AS in_numerator
        FROM _rfair_numerators
        UNION ALL
        SELECT
            *,
            FALSE AS in_numerator
        FROM _rfair_outranked
    )
    GROUP BY cell_id
)

SELECT
    sums.list_id,
    sums.cell_id,
    inversions.numerator,
    sums.absolute_with_list AS magnitude,
    sums.signed_with_list - sums.signed_within
    + 2 * (inversions.numerator + 2 * inversions.outranked) AS divisor
FROM _rfair_cell_sums AS sums
INNER JOIN _rfair_inversions AS inversions ON sums.cell_id = inversions.cell_id;

-- A `message` for each way in which `candidates` is unsound, or lacks a ranked candidate.
CREATE OR REPLACE MACRO _rfair_flat_candidate_faults(ranked, catalog, has_membership, max_groups) AS TABLE
SELECT concat(
    'Candidate ', coalesce(ranked_rows.candidate_id::VARCHAR, 'NULL'), ' of ranking ', ranked_rows.ranking_id,
    ' is not among the candidates. Add it to them, or check candidate_id.'
) AS message
FROM query_table(ranked) AS ranked_rows
ANTI JOIN query_table(catalog) AS listed ON CASE WHEN regexp_matches(typeof(ranked_rows.candidate_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((ranked_rows.candidate_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (ranked_rows.candidate_id)::VARCHAR END = listed.candidate_key
UNION ALL
SELECT concat(
    'Candidate ', candidate_key, ' is in two groups, ', min(group_name), ' and ', max(group_name),
    '. Give it one, check candidate_id, or pass membership: its weight in each, such as 1.'
) AS message
FROM query_table(catalog)
WHERE NOT has_membership AND candidate_key IS NOT NULL
GROUP BY candidate_key
HAVING count(*) > 1
UNION ALL
SELECT concat(
    'Candidate ', candidate_key, ' has a membership of both ', min(weight), ' and ', max(weight), ' in group ',
    group_name, '. Keep one row.'
) AS message
FROM query_table(catalog)
WHERE has_membership
GROUP BY candidate_key, group_name
HAVING min(weight) != max(weight)
UNION ALL
SELECT concat(
    'membership must be a number from 0 up, but it is ', coalesce(weight::VARCHAR, 'missing'), ' for candidate ',
    candidate_key, ' in group ', group_name, '.'
) AS message
FROM query_table(catalog)
WHERE NOT coalesce(weight >= 0 AND isfinite(weight), FALSE)
UNION ALL
SELECT concat(
        'The group ', group_name, ' is a list, held as text. ',
        'To count a candidate in several groups, give it a row for each in candidates, and pass membership, its weight in each: group_by := ''unnest(tags::VARCHAR[])'', membership := ''1 / len(tags::VARCHAR[])''.'
    ) AS message
FROM query_table(catalog)
GROUP BY group_name
HAVING regexp_full_match(group_name, '\[\s*([''"].*[''"]|[[:alpha:]].*,.*)\s*\]')
UNION ALL
SELECT concat('Too many groups: ', 'the pool has ', count(DISTINCT group_name), ', and max_groups is ', max_groups, '. Bin a number with rfair_bin(value, [5, 20]), or raise max_groups.') AS message
FROM query_table(catalog)
HAVING count(DISTINCT group_name) > max_groups;

-- One row, is_valid = true, unless there are no reviews, or they repeat a given position, or fall
-- into too many groups, or a key of their order cannot rank, or a table matches none of them: then it raises.
-- `mismatches` is NULL where the tables were checked earlier.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_validated(
    group_names, repeated_positions, order_problems, mismatches, max_groups
) AS TABLE
WITH _rfair_unmatched_tables AS (
    SELECT * FROM query(coalesce('FROM ' || mismatches, 'SELECT NULL::VARCHAR AS example WHERE false'))
),

_rfair_input_faults AS (
    SELECT concat('No match: ', example, '. Check that both come from the same platform, and name the keys with item_id and items_key, or reviewer_id and reviewers_key.') AS message
    FROM _rfair_unmatched_tables
    UNION ALL
    SELECT concat('Empty source: ', 'there are no reviews to measure', '. Check the source and its filter; with queries, check that their item ids are those of the reviews.') AS message
    WHERE NOT EXISTS (SELECT 1 FROM query_table(group_names)) AND NOT EXISTS (SELECT 1 FROM _rfair_unmatched_tables)
    UNION ALL
    SELECT concat('Repeated position: ', 'item ', item_id, ' has position ', position, ' more than once', '. A list holds each position once. Check the id of the list, or rank with order_by. If an item has a list for each date or crawl, name that column as snapshot.') AS message
    FROM query_table(repeated_positions)
    UNION ALL
    SELECT concat(upper(left(problem, 1)), problem[2:], ': ', example, '. ', advice) AS message
    FROM query_table(order_problems)
    UNION ALL
    SELECT concat('Too many groups: ', group_by, ' has ', count(DISTINCT group_name), ' values, and max_groups is ', max_groups, '. Bin a number with rfair_bin(value, [5, 20]), or raise max_groups.') AS message
    FROM query_table(group_names)
    GROUP BY group_by
    HAVING count(DISTINCT group_name) > max_groups
)

SELECT CASE WHEN count(*) > 0 THEN error(min(message)) ELSE TRUE END AS is_valid
FROM _rfair_input_faults;

-- The attention of each position in `positioned`, and of positions 1 to the length of its longest list.
-- best_exposure is that of positions 1 to this one. The model runs once per position, however many
-- rows hold it, so a Python UDF costs little. A `model` of NULL is the default one. With `is_whole`,
-- the cut-off is ignored.
--
-- lists:  position
--         1
--         2
--         3
--
-- FROM _rfair_attention('lists', '1 / position', 2, 'attention', 'top_k') ORDER BY position;
--
--   position  best_exposure  exposure  shown
--   1         1.0            1.0       true
--   2         1.5            0.5       true
--   3         NULL           0.0       false
CREATE OR REPLACE MACRO _rfair_attention(
    positioned, model, cut_off, model_option, cut_off_option, is_whole := FALSE
) AS TABLE
WITH _rfair_taken AS MATERIALIZED (
    SELECT DISTINCT coalesce(held.position, 1) AS position FROM query_table(positioned) AS held
),

_rfair_needed AS MATERIALIZED (
    SELECT position FROM _rfair_taken
    UNION
    SELECT row_number() OVER () AS position FROM _rfair_taken
),

_rfair_within_cut AS (
    SELECT position FROM _rfair_needed
    WHERE CASE
        WHEN cut_off IS NOT NULL AND try_cast(cut_off AS DOUBLE) IS NULL
            OR try_cast(cut_off AS DOUBLE) < 1 OR try_cast(cut_off AS DOUBLE) % 1 != 0
            THEN error(concat(
                cut_off_option, ' must be a whole number from 1 up, not ', cut_off, '. For whole lists, pass ''all''.'
            ))
        ELSE coalesce(position <= cut_off::DOUBLE, TRUE) OR is_whole
    END
),

_rfair_modelled AS (
    SELECT * FROM query(
        'SELECT position, ' || _rfair_expression_sql(coalesce(model::VARCHAR, '1 / log2(1 + position)'))
        || '::DOUBLE AS exposure FROM _rfair_within_cut'
    )
),

_rfair_curve AS (
    SELECT
        position,
        exposure,
        sum(exposure) OVER by_position AS best_exposure
    FROM _rfair_modelled
    WINDOW by_position AS (ORDER BY position)
    QUALIFY CASE
        WHEN exposure IS NULL OR NOT isfinite(exposure) OR exposure < 0
            THEN error(concat(
                model_option, ' is ', coalesce(exposure::VARCHAR, 'NULL'), ' at position ', position,
                '. It must be a finite number, 0 or more, at every position.'
            ))
        WHEN exposure > lag(exposure) OVER by_position
            THEN error(concat(
                model_option, ' rises at position ', position, ', from ',
                lag(exposure) OVER by_position, ' to ', exposure,
                '. It must fall or stay level, as 1 / position does.'
            ))
        ELSE TRUE
    END
)

SELECT
    positions.position,
    curve.best_exposure,
    coalesce(curve.exposure, 0) AS exposure,
    curve.position IS NOT NULL AS shown
FROM _rfair_needed AS positions
LEFT JOIN _rfair_curve AS curve ON positions.position = curve.position;

-- group_by, one text or a list, as a list of names and expressions.
--
-- SELECT unnest(_rfair_groupings(['stars', 'stars > 3 AS happy']), recursive := true);
--
--   name   expression
--   stars  "stars"
--   happy  (stars > 3)
CREATE OR REPLACE MACRO _rfair_groupings(group_by) AS
list_transform(
    CASE
        WHEN typeof(group_by) LIKE '%[]' THEN try_cast(group_by AS VARCHAR[])
        ELSE list_filter([group_by::VARCHAR], lambda text: text IS NOT NULL)
    END,
    lambda text: {
        'name': coalesce(
            nullif(regexp_extract(text, '(?i)\s+AS\s+(?:([\w[:^ascii:]]+)|"([^"]+)")\s*$', 1), ''),
            nullif(regexp_extract(text, '(?i)\s+AS\s+(?:([\w[:^ascii:]]+)|"([^"]+)")\s*$', 2), ''),
            text
        ),
        'expression': _rfair_expression_sql(
            -- As a constant, 2024 would make one group, so it names a column.
            regexp_replace(regexp_replace(text, '(?i)\s+AS\s+(?:([\w[:^ascii:]]+)|"([^"]+)")\s*$', ''), '^\s*(\d\d+)\s*$', '"\1"')
        )
    }
);

-- A query for the reviews with their keys, and stand-ins for the columns that they may lack:
--   _rfair_item                 the list's id
--   _rfair_written_id           the review's own id as it is written
--   _rfair_review               the same, or NULL if a spreadsheet destroyed it
--   _rfair_signature            the reviewer's id as it is written
--   _rfair_reviewer             the same, or NULL if it stands for nobody, as Anonymous does
--   _rfair_is_adopted           whether no option names that column, and its name is not reviewer_id
-- With `adopts`, columns that have a usual name stand in for the options that are NULL.
-- Rows that have a tie_first are a ranking already, whose repeats were settled when it was made.
CREATE OR REPLACE MACRO _rfair_identified_sql(
    reviews_sql, item_id, reviewer_id, review_id, stand_ins, adopts, is_adopted
) AS
concat(
    $$SELECT *, CASE WHEN CASE WHEN regexp_matches(typeof(_rfair_signature), '^(VARCHAR$|ENUM)')
        AND strlen(_rfair_signature::VARCHAR) <= 17
    THEN lower(trim(_rfair_signature::VARCHAR)) IN ('', 'anonymous', 'guest', 'amazon customer', 'a google user', '[deleted]', '#name?')
    ELSE false END THEN NULL ELSE _rfair_signature END AS _rfair_reviewer,
        CASE WHEN CASE WHEN typeof(_rfair_written_id) = 'VARCHAR' AND strlen(_rfair_written_id::VARCHAR) <= 12
    THEN regexp_full_match(_rfair_written_id::VARCHAR, '#NAME\?|\d([.,]\d+)?E\+\d\d+|') ELSE false END THEN NULL ELSE _rfair_written_id END AS _rfair_review,
        typeof(_rfair_adopted) != 'BOOLEAN' AS _rfair_is_adopted
    FROM (SELECT *, $$, _rfair_expression_sql(item_id), ' AS _rfair_item, ',
    coalesce(
        _rfair_expression_sql(reviewer_id),
        CASE WHEN adopts THEN format($$COLUMNS([coalesce(list_filter({}, lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted))[1], '_rfair_none')])$$, replace(to_json(list_filter(
        ['reviewer_id', 'user_id', 'author_id', 'customer_id', 'author'], lambda name: name = 'reviewer_id' OR name != lower(trim(item_id::VARCHAR, '" '))
    ))::VARCHAR, '"', '''')) ELSE '_rfair_none' END
    ), ' AS _rfair_signature, ',
    CASE
        WHEN adopts AND reviewer_id IS NULL THEN format($$COLUMNS([coalesce(list_filter({}, lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted) AND NOT list_contains(list_transform(*, lambda name: lower(name)), 'reviewer_id'))[1], '_rfair_none')])$$, replace(to_json(list_filter(
        ['reviewer_id', 'user_id', 'author_id', 'customer_id', 'author'], lambda name: name = 'reviewer_id' OR name != lower(trim(item_id::VARCHAR, '" '))
    ))::VARCHAR, '"', ''''))
        WHEN is_adopted THEN '1'
        ELSE '_rfair_none'
    END, ' AS _rfair_adopted, ',
    coalesce(
        _rfair_expression_sql(review_id),
        CASE WHEN adopts THEN $$COLUMNS([coalesce(list_filter(['review_id'], lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted) AND NOT list_contains(list_transform(*, lambda name: lower(name)), 'tie_first'))[1], '_rfair_none')])$$ ELSE '_rfair_none' END
    ), ' AS _rfair_written_id', stand_ins,
    ' FROM (SELECT *, NULL::BOOLEAN AS _rfair_none FROM ', reviews_sql, ') AS reviews)'
);

-- The terms of ORDER BY text. Commas in quotes, comments and brackets do not split it. A term may
-- be a column name, which no parser reads, so this takes patterns.
-- Read the fields with brackets: in an argument of query(), term.key would be taken for a string.
--
-- SELECT unnest(_rfair_order_terms('Credit Amount desc,f(a, b) asc'), recursive := true);
--
--   key              direction
--   "Credit Amount"  desc
--   (f(a, b))        asc
CREATE OR REPLACE MACRO _rfair_order_terms(order_by) AS
list_transform(
    regexp_extract_all(
        regexp_replace(order_by::VARCHAR, '(''[^'']*''|"[^"]*")|--[^\n]*|/\*.*?\*/', '\1', 'g'),
        '(?:''[^'']*''|"[^"]*"|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}]|[(\[{](?:''[^'']*''|"[^"]*"|[^''"()\[\]{}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}])*[)\]}]|[^,])+'
    ),
    lambda term: {
        'key': _rfair_expression_sql(regexp_replace(term, '(?i)(\s+(asc|desc))?(\s+nulls\s+(first|last))?\s*$', '')),
        'direction': regexp_extract(term, '(?i)(\s+(asc|desc))?(\s+nulls\s+(first|last))?\s*$')
    }
);

-- The metrics that `metric` names, in their proper spelling, or the `usual` ones if it is NULL.
CREATE OR REPLACE MACRO _rfair_flat_chosen(metric, usual) AS
CASE WHEN metric IS NULL THEN usual ELSE _rfair_flat_choices(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA', 'nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL', 'Gini', 'Coverage', 'Entropy']) END;

-- The first thing that is wrong with the options of a flat metric, as a `message`, if anything is.
CREATE OR REPLACE MACRO _rfair_flat_option_faults(
    chosen, offered, group_by, candidates, per_ranking, per_query, attention, clicks, p, decay, stop, pooling, combo, target, judgments, membership
) AS TABLE
WITH _rfair_strangers AS (
    SELECT
        list_filter(chosen, lambda each: NOT list_contains(offered, each))[1] AS bad_metric,
        list_filter(
            _rfair_flat_choices(combo, ['MinMaxRatio', 'MaxMinRatio', 'MaxMinDiff', 'MaxAbsDiff', 'MeanAbsDev', 'LTwo', 'Variance']),
            lambda each: NOT list_contains(['MinMaxRatio', 'MaxMinRatio', 'MaxMinDiff', 'MaxAbsDiff', 'MeanAbsDev', 'LTwo', 'Variance'], each)
        )[1] AS bad_combo,
        list_filter(chosen, lambda each: list_contains(['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL'], each))[1] AS needs_groups,
        list_filter(chosen, lambda each: list_contains(['Gini', 'Coverage'], each))[1] AS needs_catalog
),

_rfair_unused AS (
    SELECT
        min(concat(
            name, ' has no part in ', list_aggregate(others, 'string_agg', ', '), '. It is for ', list_aggregate(meant_for, 'string_agg', ', '),
            '. Leave it out, or name one of those in metric.'
        )) AS unused
    FROM _rfair_flat_uses(
        chosen,
            attention := attention,
            clicks := clicks,
            p := p,
            decay := decay,
            stop := stop,
            pooling := pooling,
            combo := combo,
            target := target,
            judgments := judgments,
            membership := membership
    )
    WHERE len(users) = 0
),

_rfair_first AS (
    SELECT CASE
        WHEN list_contains(['Skew', 'rND', 'rKL'], bad_metric)
            THEN bad_metric || ' has a value for each group. Use rfair_group_metrics, group_metrics or --level group.'
        WHEN list_contains(['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA', 'nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL', 'Gini', 'Coverage', 'Entropy'], bad_metric)
            THEN bad_metric || ' is one number, not one a group. Use rfair_metrics, metrics or --level summary.'
        WHEN bad_metric IS NOT NULL
            THEN concat('metric cannot be ''', bad_metric, '''. Choose from: ', list_aggregate(offered, 'string_agg', ', '), '.')
        WHEN bad_combo IS NOT NULL
            THEN concat('combo cannot be ''', bad_combo, '''. Choose from: MinMaxRatio, MaxMinRatio, MaxMinDiff, MaxAbsDiff, MeanAbsDev, LTwo, Variance.')
            WHEN NOT coalesce(try_cast(p AS DOUBLE) BETWEEN 0 AND 1, FALSE)
                THEN concat('p must be a number from 0 to 1, not ', p, '.')
            WHEN NOT coalesce(try_cast(decay AS DOUBLE) BETWEEN 0 AND 1, FALSE)
                THEN concat('decay must be a number from 0 to 1, not ', decay, '.')
            WHEN NOT coalesce(try_cast(stop AS DOUBLE) BETWEEN 0 AND 1, FALSE)
                THEN concat('stop must be a number from 0 to 1, not ', stop, '.')
        WHEN NOT coalesce(pooling IN ('mean', 'sum'), FALSE)
            THEN concat('pooling cannot be ''', pooling, '''. Choose from: mean, sum.')
        WHEN per_ranking AND per_query THEN 'Give per_ranking or per_query, not both.'
        WHEN group_by IS NULL AND needs_groups IS NOT NULL
            THEN needs_groups || ' compares groups, and there is no grouping. Pass group_by, or name other metrics.'
        WHEN candidates IS NULL AND needs_catalog IS NOT NULL
            THEN needs_catalog || ' counts the candidates that are never shown too. Pass candidates, with all of them.'
        WHEN candidates IS NULL AND membership IS NOT NULL
            THEN 'membership is read from candidates. Pass candidates, with a row for each group of each.'
        ELSE unused
    END AS message
    FROM _rfair_strangers
    CROSS JOIN _rfair_unused
)

SELECT message FROM _rfair_first
WHERE message IS NOT NULL;

-- A `message` if `target` is not shares that sum to 1 and cover every shown group.
CREATE OR REPLACE MACRO _rfair_flat_target_faults(shown, target) AS TABLE
WITH _rfair_shares AS (
    SELECT
        unnest(map_keys(target)) AS group_name,
        unnest(map_values(target)) AS share
)

SELECT concat('target must be shares from 0 to 1 that sum to 1, not ', target, '.') AS message
FROM _rfair_shares
HAVING NOT bool_and(coalesce(share BETWEEN 0 AND 1, FALSE)) OR abs(sum(share) - 1) > 1e-6
UNION ALL
SELECT concat('target leaves out group ''', group_name, '''. Give every group a share.') AS message
FROM (
    SELECT DISTINCT group_name FROM query_table(shown)
    WHERE weight > 0
) AS present
ANTI JOIN _rfair_shares AS given ON _rfair_folded(present.group_name) = _rfair_folded(given.group_name);

-- The group that each spelling stands for: group_by, spelling, group_name.
-- A group is named by its commonest spelling, then its shortest, then the first in byte order.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_group_names(spelling_sums) AS TABLE
WITH _rfair_folded_spellings AS (
    SELECT
        *,
        _rfair_folded(spelling) AS folded
    FROM query_table(spelling_sums)
)

SELECT
    group_by,
    spelling,
    CASE WHEN folded = 'unknown' THEN folded ELSE first_value(spelling) OVER one_group END AS group_name
FROM _rfair_folded_spellings
WINDOW one_group AS (PARTITION BY group_by, folded ORDER BY reviews DESC, strlen(spelling) ASC, encode(spelling) ASC);

-- The reviews as `explain` takes them, with those of like covariates in one stratum.
-- Numbers and times fall into quantile bins, in which equal values stay together, and NULL has its own.
-- Any other value is a label, whose spellings share a bin. The bins of two covariates are crossed.
-- A number also has its percentile `among_all` reviews, and `among_list`. Ties share their mean, and NULL is lowest.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_strata(covariate_rows, covariates) AS TABLE
WITH
    _rfair_values_1 AS (
        SELECT
            family,
            CASE WHEN NOT regexp_matches(typeof(given_1), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN coalesce(CASE WHEN regexp_matches(typeof(given_1), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((given_1)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (given_1)::VARCHAR END, 'unknown') END AS label,
            CASE WHEN NOT NOT regexp_matches(typeof(given_1), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN given_1 END AS number,
            count(*) AS k
        FROM query_table(covariate_rows)
        GROUP BY ALL
    ),

    _rfair_bins_1 AS MATERIALIZED (
        SELECT
            family,
            label,
            number,
            sum(k) OVER by_number - k AS below,
            sum(k) OVER one_family AS reviews,
            sum(CASE WHEN number IS NOT NULL THEN k END) OVER one_family AS numbers,
            CASE WHEN label IS NULL THEN (below + k / 2) / reviews END AS among_all,
            CASE
                WHEN label IS NOT NULL
                    THEN dense_rank() OVER (ORDER BY CASE WHEN label IS NOT NULL THEN _rfair_folded(label) END)
                WHEN number IS NULL THEN -1
                ELSE
                    (below - reviews + numbers)
                    * least(100, greatest(2, floor((reviews / 10) ** (1 / covariates))))::BIGINT // numbers
            END::BIGINT AS bin
        FROM _rfair_values_1
        WINDOW
            one_family AS (PARTITION BY family),
            by_number AS (PARTITION BY family ORDER BY number ASC NULLS FIRST)
    ),

    _rfair_values_2 AS (
        SELECT
            family,
            CASE WHEN NOT regexp_matches(typeof(given_2), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN coalesce(CASE WHEN regexp_matches(typeof(given_2), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((given_2)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (given_2)::VARCHAR END, 'unknown') END AS label,
            CASE WHEN NOT NOT regexp_matches(typeof(given_2), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN given_2 END AS number,
            count(*) AS k
        FROM query_table(covariate_rows)
        GROUP BY ALL
    ),

    _rfair_bins_2 AS MATERIALIZED (
        SELECT
            family,
            label,
            number,
            sum(k) OVER by_number - k AS below,
            sum(k) OVER one_family AS reviews,
            sum(CASE WHEN number IS NOT NULL THEN k END) OVER one_family AS numbers,
            CASE WHEN label IS NULL THEN (below + k / 2) / reviews END AS among_all,
            CASE
                WHEN label IS NOT NULL
                    THEN dense_rank() OVER (ORDER BY CASE WHEN label IS NOT NULL THEN _rfair_folded(label) END)
                WHEN number IS NULL THEN -1
                ELSE
                    (below - reviews + numbers)
                    * least(100, greatest(2, floor((reviews / 10) ** (1 / covariates))))::BIGINT // numbers
            END::BIGINT AS bin
        FROM _rfair_values_2
        WINDOW
            one_family AS (PARTITION BY family),
            by_number AS (PARTITION BY family ORDER BY number ASC NULLS FIRST)
    ),

-- The narrowest type, as each of these takes room in every row.
_rfair_by_one AS NOT MATERIALIZED (
    SELECT
        reviews.* EXCLUDE (given_1, given_2),
        bins_1.among_all AS among_all_1,
        NULL::TINYINT AS among_list_1,
        NULL::TINYINT AS among_all_2,
        NULL::TINYINT AS among_list_2,
        bins_1.bin::INTEGER AS stratum
    FROM query_table(covariate_rows) AS reviews
    LEFT JOIN _rfair_bins_1 AS bins_1
        ON reviews.family = bins_1.family AND bins_1.label IS NOT DISTINCT FROM CASE WHEN NOT regexp_matches(typeof(given_1), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN coalesce(CASE WHEN regexp_matches(typeof(given_1), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((given_1)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (given_1)::VARCHAR END, 'unknown') END
        AND bins_1.number IS NOT DISTINCT FROM CASE WHEN NOT NOT regexp_matches(typeof(given_1), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN given_1 END
),

_rfair_by_two AS NOT MATERIALIZED (
    SELECT
        reviews.* EXCLUDE (given_1, given_2),
            bins_1.among_all AS among_all_1,
            CASE
                WHEN NOT NOT regexp_matches(typeof(given_1), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$')
                    THEN (rank() OVER by_1 - 1 + count(*) OVER by_1) / (2 * count(*) OVER one_list)
            END AS among_list_1,
            bins_2.among_all AS among_all_2,
            CASE
                WHEN NOT NOT regexp_matches(typeof(given_2), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$')
                    THEN (rank() OVER by_2 - 1 + count(*) OVER by_2) / (2 * count(*) OVER one_list)
            END AS among_list_2,
        bins_1.bin * 4294967296 + bins_2.bin AS stratum
    FROM query_table(covariate_rows) AS reviews
    LEFT JOIN _rfair_bins_1 AS bins_1
        ON reviews.family = bins_1.family AND bins_1.label IS NOT DISTINCT FROM CASE WHEN NOT regexp_matches(typeof(given_1), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN coalesce(CASE WHEN regexp_matches(typeof(given_1), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((given_1)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (given_1)::VARCHAR END, 'unknown') END
        AND bins_1.number IS NOT DISTINCT FROM CASE WHEN NOT NOT regexp_matches(typeof(given_1), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN given_1 END
    LEFT JOIN _rfair_bins_2 AS bins_2
        ON reviews.family = bins_2.family AND bins_2.label IS NOT DISTINCT FROM CASE WHEN NOT regexp_matches(typeof(given_2), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN coalesce(CASE WHEN regexp_matches(typeof(given_2), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((given_2)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (given_2)::VARCHAR END, 'unknown') END
        AND bins_2.number IS NOT DISTINCT FROM CASE WHEN NOT NOT regexp_matches(typeof(given_2), '^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|DATE|TIME|INTERVAL)[^\[]*$') THEN given_2 END
    WINDOW
        one_list AS (PARTITION BY reviews.family, reviews.list),
        by_1 AS (PARTITION BY reviews.family, reviews.list ORDER BY reviews.given_1 ASC NULLS FIRST),
        by_2 AS (PARTITION BY reviews.family, reviews.list ORDER BY reviews.given_2 ASC NULLS FIRST)
)

SELECT * FROM query_table(CASE WHEN covariates = 1 THEN '_rfair_by_one' ELSE '_rfair_by_two' END);

-- The levels of one attribute: its quartiles if it is a number or a time with many values, and else its commonest
-- values. Each has its `label`, how it `reads`, the SQL `condition` for it, and either the `fingerprints` of its
-- spellings or its `high` end.
CREATE OR REPLACE MACRO _rfair_levels_of(reviews, attribute, title, sql) AS TABLE
WITH _rfair_values AS MATERIALIZED (
    SELECT
        value,
        CASE WHEN typeof(value) SIMILAR TO 'U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*|DATE|TIME[A-Z_ ]*' THEN CASE
        WHEN typeof(value) = 'TIME' THEN epoch(try_cast(value AS TIME))
        WHEN typeof(value) SIMILAR TO 'DATE|TIMESTAMP[A-Z_ ]*|VARCHAR' THEN epoch(try_cast(value AS TIMESTAMP))
        ELSE try_cast(value AS DOUBLE)
    END END AS number,
        count(*) AS frequency
    FROM query(format('SELECT attribute_{} AS value FROM {}', attribute, reviews))
    GROUP BY value
),

_rfair_kind AS MATERIALIZED (
    SELECT
        count(number) > 10 AS is_cut,
        count(*) > count(value) AS has_nulls
    FROM _rfair_values
),

_rfair_quartiles AS (
    SELECT
        max(value) AS value,
        max(number) AS number
    FROM (
        SELECT
            *,
            4 * (sum(frequency) OVER (ORDER BY number) - frequency) // sum(frequency) OVER () AS quartile
        FROM _rfair_values
        WHERE number IS NOT NULL AND (SELECT kind.is_cut FROM _rfair_kind AS kind)
    )
    GROUP BY quartile
),

_rfair_commonest AS (
    SELECT * FROM _rfair_values
    WHERE number IS NULL OR NOT (SELECT kind.is_cut FROM _rfair_kind AS kind)
    -- Folding is slow, and a rarer spelling could hardly matter.
    ORDER BY frequency DESC, value::VARCHAR ASC LIMIT 2000
),

_rfair_spelt_values AS (
    SELECT
        *,
        coalesce(CASE WHEN regexp_matches(typeof(value), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((value)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (value)::VARCHAR END, 'unknown') AS label,
        CASE
            WHEN typeof(value) SIMILAR TO 'BOOLEAN|.*INT(EGER)?' THEN value::VARCHAR
            ELSE chr(39) || replace(value::VARCHAR, chr(39), repeat(chr(39), 2)) || chr(39)
        END AS constant,
        sql || CASE WHEN number IS NULL AND typeof(value) NOT IN ('VARCHAR', 'BOOLEAN') THEN '::VARCHAR' ELSE '' END
            AS operand
    FROM (
        SELECT * FROM _rfair_quartiles
        UNION ALL BY NAME
        SELECT * FROM _rfair_commonest
    )
),

_rfair_ranges AS (
    SELECT
        row_number() OVER rising AS place,
        CASE WHEN lead(number) OVER rising IS NOT NULL THEN number END AS high,
        concat_ws(
            ' AND ', sql || ' > ' || lag(constant) OVER rising,
            CASE WHEN high IS NOT NULL THEN sql || ' <= ' || constant END
        ) AS condition,
        CASE
            WHEN high IS NULL THEN title || ' > ' || lag(label) OVER rising
            ELSE concat(lag(label) OVER rising || ' < ', title, ' <= ', label)
        END AS reads
    FROM _rfair_spelt_values
    WHERE frequency IS NULL
    WINDOW rising AS (ORDER BY number)
),

_rfair_named_values AS (
    SELECT
        _rfair_folded(label) AS folded,
        CASE
            WHEN folded = 'unknown' THEN folded ELSE first(label ORDER BY frequency DESC, strlen(label) ASC, label ASC)
        END AS name,
        4 + row_number() OVER (ORDER BY sum(frequency) DESC, folded ASC) AS place,
        list(CASE
        WHEN regexp_full_match(typeof(value), 'U?(TINYINT|SMALLINT|INTEGER|BIGINT)|BOOLEAN|FLOAT|DOUBLE|DATE|TIMESTAMP')
        THEN hash(value) ELSE hash(value::VARCHAR, '....' || value::VARCHAR) END) AS fingerprints,
        CASE count(constant)
            WHEN 1 THEN min(operand) || ' = ' || min(constant)
            ELSE min(operand) || ' IN (' || string_agg(constant, ', ' ORDER BY constant) || ')'
        END AS is_one_of,
        CASE
            WHEN count(constant) = count(*) THEN is_one_of
            ELSE concat('(', sql, ' IS NULL', ' OR ' || is_one_of, ')')
        END AS condition
    FROM _rfair_spelt_values
    WHERE frequency > 0
    GROUP BY folded
    QUALIFY place <= 4 + 20
)

SELECT
    attribute AS attribute_number,
    (32 * attribute + place)::INTEGER AS level,
    title AS attribute_name,
    name AS label,
    coalesce(reads, title || ' = ' || name) AS reads,
    condition,
    kind.has_nulls,
    fingerprints,
    high
FROM (
    SELECT * FROM _rfair_ranges
    UNION ALL BY NAME
    SELECT * FROM _rfair_named_values
)
CROSS JOIN _rfair_kind AS kind;

-- `target` as group_name, share, with each group spelt as the ranked rows or the catalog spell it.
CREATE OR REPLACE MACRO _rfair_flat_named_target(ranked, catalog, target) AS TABLE
WITH _rfair_given_shares AS (
    SELECT
        unnest(map_keys(target)) AS spelling,
        unnest(map_values(target)) AS share
),

_rfair_known_groups AS (
    SELECT group_name FROM query_table(catalog)
    WHERE target IS NOT NULL
    UNION
    SELECT group_name FROM query_table(ranked)
    WHERE target IS NOT NULL
)

SELECT
    coalesce(known.group_name, given.spelling) AS group_name,
    sum(given.share) AS share
FROM _rfair_given_shares AS given
LEFT JOIN _rfair_known_groups AS known ON _rfair_folded(given.spelling) = _rfair_folded(known.group_name)
GROUP BY ALL;

-- The rows of `named_reviews` under a policy, with the new position and the previous_position.
-- The reviews of a group or slice that it does not know (`is_known`) keep their positions, and the
-- others share out the rest.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_reranked(named_reviews, slices, policy_rows, groupings) AS TABLE
WITH _rfair_combined AS NOT MATERIALIZED (
    SELECT
        *,
        list_value(*COLUMNS('^group_\d+$')) AS combination
    FROM query_table(named_reviews)
),

_rfair_combination_parts AS (
    SELECT
        combination,
        lower(unnest(groupings)) AS grouping_name,
        unnest(combination) AS name_here
    FROM (SELECT DISTINCT combination FROM _rfair_combined)
),

-- The draws go by the policy's spelling, so that the order is the same whichever is commonest here.
_rfair_rules AS MATERIALIZED (
    SELECT
        parts.combination,
        rules.* EXCLUDE (group_by, group_name, factor, bonus),
        concat(rules.seed, '.', rules.draw) AS salt,
        string_agg(rules.group_name, ':' ORDER BY encode(rules.group_by)) AS labels,
        list_reduce(list(rules.factor ORDER BY encode(rules.group_by)), lambda a, b: a * b) AS factor,
        list_reduce(list(rules.bonus ORDER BY encode(rules.group_by)), lambda a, b: a + b) AS bonus
    FROM _rfair_combination_parts AS parts
    INNER JOIN query_table(policy_rows) AS rules
        ON
            parts.grouping_name = lower(rules.group_by)
            AND _rfair_folded(parts.name_here) = _rfair_folded(rules.group_name)
    GROUP BY ALL
    HAVING count(*) = len(groupings)
),

_rfair_keyed_reviews AS (
    SELECT
        reviews.*,
        lists.slice,
        rules.keep IS NOT NULL AS is_known,
        ('0x' || left(md5(replace(concat_ws(':', rules.salt, reviews.item_id, rules.labels), ':-0.0:', ':0.0:')), 8))::BIGINT / 4294967296e0 AS drawn,
        CASE rules.keep
            WHEN 'order'
                THEN (reviews.position - drawn)
+ least(
    (rules.factor - 1) * (reviews.position - drawn),
    rules.cap,
    greatest(coalesce(rules.taper, 'inf'::DOUBLE) - (reviews.position - drawn), 0) / 2
)
            ELSE -(coalesce(reviews.utility::FLOAT8, lowest_utility)
+ bonus
+ jitter * (drawn))
        END AS sort_key
    FROM _rfair_combined AS reviews
    LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot)
    LEFT JOIN _rfair_rules AS rules
        ON
            reviews.combination = rules.combination
            AND CASE WHEN (SELECT count(slice) FROM query_table(policy_rows)) > 0 THEN lists.slice END
            IS NOT DISTINCT FROM rules.slice
),

_rfair_turns AS MATERIALIZED (
    SELECT
        * EXCLUDE (drawn, sort_key),
        row_number() OVER (PARTITION BY item_id, snapshot, is_known ORDER BY position ASC) AS turn,
        row_number() OVER (PARTITION BY item_id, snapshot, is_known ORDER BY sort_key ASC, position ASC) AS new_turn
    FROM _rfair_keyed_reviews
),

_rfair_rerank_check AS (
    SELECT
        CASE
            WHEN count(observed) > 0
                THEN error(
                    'Observed exposure belongs to the order that was shown, so no other can be judged by it. '
                    || 'Re-rank a view without it: SELECT * EXCLUDE (rfair_exposure) FROM rfair_ranked.'
                )
            WHEN NOT bool_or(is_known)
                THEN error('The policy knows none of the groups or slices here. Check group_by and slice_by.')
            WHEN count(utility) = 0 AND (SELECT max(keep) FROM query_table(policy_rows)) = 'utility'
                THEN error('The policy keeps the utility, and no review has one. Pass the one it was fitted to.')
            ELSE TRUE
        END AS is_valid
    FROM _rfair_turns
)

SELECT
    reviews.* EXCLUDE (turn, new_turn) REPLACE (slots.position AS position),
    reviews.position AS previous_position
FROM _rfair_turns AS reviews
INNER JOIN _rfair_turns AS slots
    ON
        reviews.item_id = slots.item_id AND reviews.snapshot = slots.snapshot
        AND reviews.is_known = slots.is_known AND reviews.new_turn = slots.turn
WHERE (SELECT checked.is_valid FROM _rfair_rerank_check AS checked);

-- If no review has a row in another table, an `example` with a key of each side. `role` names that table.
CREATE OR REPLACE MACRO _rfair_mismatch(reviews_sql, review_key, side_sql, side_key, role) AS TABLE
WITH _rfair_own_keys AS NOT MATERIALIZED (
    SELECT * FROM query(concat(
        'SELECT ', _rfair_key_sql(_rfair_expression_sql(review_key)), ' AS key FROM ', reviews_sql, ' AS ', 'reviews'
    ))
),

_rfair_side_keys AS NOT MATERIALIZED (
    SELECT * FROM query(concat(
        'SELECT ', _rfair_key_sql(_rfair_expression_sql(side_key)), ' AS key FROM ', side_sql, ' AS ', role
    ))
),

-- The first reviews nearly always settle it, and then the others are not read.
_rfair_first_keys AS MATERIALIZED (
    SELECT * FROM _rfair_own_keys LIMIT 2048
),

_rfair_doubt AS MATERIALIZED (
    SELECT TRUE AS is_unmatched
    WHERE
        EXISTS (SELECT 1 FROM _rfair_first_keys)
        AND NOT EXISTS (SELECT 1 FROM _rfair_side_keys SEMI JOIN _rfair_first_keys USING (key))
),

_rfair_any_match AS (
    SELECT 1 AS found
    FROM (SELECT own.key FROM _rfair_own_keys AS own CROSS JOIN _rfair_doubt) AS own
    SEMI JOIN (SELECT side.key FROM _rfair_side_keys AS side CROSS JOIN _rfair_doubt) AS side USING (key)
)

SELECT
    concat(
        'no review has a row in the ', role, '. The reviews have ', coalesce((SELECT 'keys such as "' || known.key || '"' FROM _rfair_own_keys AS known WHERE known.key IS NOT NULL LIMIT 1), 'no key'),
        ', and the ', role, ' have ', coalesce((SELECT 'keys such as "' || known.key || '"' FROM _rfair_side_keys AS known WHERE known.key IS NOT NULL LIMIT 1), 'no key')
    ) AS example
FROM _rfair_doubt
WHERE NOT EXISTS (SELECT 1 FROM _rfair_any_match);

-- A subquery over reviewers or items with one row per key, which it adds as _rfair_key.
-- Repeats of a row count once. Rows that share a key but differ raise an error, or, when
-- `strict` is false, are marked in _rfair_conflicting. Only repeated keys are read in full.
CREATE OR REPLACE MACRO _rfair_keyed_sql(scan_sql, key, role, strict := TRUE, distinct_keys := FALSE) AS
CASE
    WHEN distinct_keys THEN '(' || 'SELECT *, ' || _rfair_key_sql(_rfair_expression_sql(key)) || ' AS _rfair_key FROM ' || scan_sql || ' AS ' || role
    || '/* _rfair_scanned */' || ')'
    ELSE '(WITH _rfair_keyed AS NOT MATERIALIZED (' || 'SELECT *, ' || _rfair_key_sql(_rfair_expression_sql(key)) || ' AS _rfair_key FROM ' || scan_sql || ' AS ' || role
    || '/* _rfair_scanned */' || '), ' || $$_rfair_repeats AS MATERIALIZED (
        SELECT hash(_rfair_key) AS _rfair_hash FROM _rfair_keyed
        WHERE _rfair_key IS NOT NULL GROUP BY ALL HAVING count(*) > 1
    )
    SELECT *, false AS _rfair_conflicting
    FROM _rfair_keyed ANTI JOIN _rfair_repeats ON hash(_rfair_key) = _rfair_hash
    UNION ALL
    SELECT * EXCLUDE (_rfair_content),
        count(DISTINCT _rfair_content) OVER (PARTITION BY _rfair_key) > 1 AS _rfair_conflicting
    FROM (
        SELECT *, row(*COLUMNS(
            lambda name: NOT regexp_full_match(name, '(source_row|filename|rowid)([_:]1)?')
        )) AS _rfair_content
        FROM _rfair_keyed SEMI JOIN _rfair_repeats ON hash(_rfair_key) = _rfair_hash
    )
    QUALIFY row_number() OVER (PARTITION BY _rfair_key ORDER BY source_row ASC) = 1$$ || CASE
        WHEN strict THEN replace($$ AND CASE WHEN _rfair_conflicting THEN error(concat('Conflicting rows: ', 'the {role} hold the key ', _rfair_key, ' more than once, with different values', '. Keep one row per key.')) ELSE TRUE END$$, '{role}', role)
        ELSE ''
    END || ')'
END;

-- For a SELECT list: a review's key as text. It is its id or, without one, a hash of its item and row.
CREATE OR REPLACE MACRO _rfair_review_key_sql(review_id, item_id) AS
concat(
    coalesce(_rfair_expression_sql(review_id), $$COLUMNS([coalesce(list_filter(['review_id'], lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted))[1], '_rfair_none')])$$),
    ' AS _rfair_given_id, coalesce(',
    _rfair_key_sql('_rfair_given_id'),
    $$, 'r' || left(md5(concat($$, _rfair_key_sql(_rfair_expression_sql(item_id)), $$, ':', source_row)), 15))$$
);

-- The number of reviews in each list: item_id, snapshot, length. stored_count and is_declared are what
-- the view rfair_ranked says of the item's review_count and of `complete`. Other sources have neither.
-- `fetched` adds the odd copy, which took a place on a scraped page, but not those of a list saved twice.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_lengths(ranked_reviews, is_sliced) AS TABLE
WITH _rfair_listed AS (
    SELECT
        item_id,
        snapshot,
        copies,
        -- A real column comes before its stand-in.
        NULL AS rfair_review_count,
        NULL AS rfair_complete,
        rfair_review_count::DOUBLE AS stored_count,
        rfair_complete::BOOLEAN AS is_declared
    FROM query_table(ranked_reviews)
)

SELECT
    item_id,
    snapshot,
    count(*) AS length,
    count(*) + CASE WHEN 2 * sum(copies) < count(*) THEN sum(copies)::BIGINT ELSE 0 END AS fetched,
    max(stored_count) AS stored_count,
    bool_and(is_declared) AS is_declared
FROM _rfair_listed
GROUP BY item_id, snapshot
HAVING (SELECT checked.is_valid FROM _rfair_require_one_system(ranked_reviews, is_sliced) AS checked);

-- A subquery that reads a table, view, CTE, file or glob, and has a source_row column.
-- Where the source has its own source_row, that one comes first, so the name means that one.
-- Every measure starts here, so this refuses the settings under which the macros would be wrong.
CREATE OR REPLACE MACRO _rfair_scan_sql(source) AS
CASE
    WHEN current_setting('default_order') ILIKE 'desc%'
        THEN error('The setting default_order would reverse every order. First run: SET default_order = ''asc'';')
    WHEN lower(current_setting('default_collation')) NOT IN ('', 'binary', 'c', 'posix')
        THEN error('The setting default_collation would merge ids and labels. First run: SET default_collation = '''';')
    WHEN 1 / 2 = 0
        THEN error('The macros were created under integer_division. Turn it off, and create them again.')
    WHEN regexp_matches(source, '(?i)\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd|brotli|lz4))?$|\.(csv|tsv|txt|json|jsonl|ndjson)(\.(gz|zst))?$$')
        THEN _rfair_files_sql(source)
    WHEN regexp_matches(source, '^[^"].*[/\\*]')
        THEN error(
            'Cannot tell the format of ' || source
            || '. End the path or glob with .parquet, .csv or .json, or make a view of it.'
        )
    -- A table's rowid is free, and numbering rows is not. The alias stands in for a view's missing
    -- rowid, and its odd type tells it from a real column of that name.
    ELSE format(
        '(SELECT * EXCLUDE (_rfair_rowid),
            CASE WHEN typeof(rowid) = ''UHUGEINT'' AND typeof(_rfair_rowid) = ''BIGINT''
                THEN try_cast(_rfair_rowid AS BIGINT) + 1 ELSE row_number() OVER () END AS source_row
        FROM (SELECT *, (row_number() OVER ())::UHUGEINT AS rowid, rowid AS _rfair_rowid FROM {}))',
        list_aggregate(
            list_transform(
                regexp_extract_all(source, '("([^"]|"")+"|[^."]+)'),
                lambda part: CASE WHEN starts_with(part, '"') THEN part ELSE '"' || part || '"' END
            ),
            'string_agg', '.'
        )
    )
END;

-- A query for `rows_sql` with each row's _rfair_place, within each `list_sql` if there is one.
-- `order_sql` comes from _rfair_order_sql. With `with_ties`, _rfair_first and _rfair_last are the places
-- of the row's tie. Otherwise they are NULL.
CREATE OR REPLACE MACRO _rfair_sorted_sql(rows_sql, order_sql, list_sql, ties, with_ties) AS
list_transform([concat('PARTITION BY ' || list_sql, ' ORDER BY ', order_sql)], lambda by_keys: concat(
    'SELECT *, row_number() OVER (', by_keys, ', _rfair_tie_break ASC) AS _rfair_place, ',
    CASE
        WHEN with_ties AND ties = 'share'
            THEN concat('rank() OVER (', by_keys, ') AS _rfair_first, count(*) OVER (', by_keys, ') AS _rfair_last')
        ELSE 'NULL::BIGINT AS _rfair_first, NULL::BIGINT AS _rfair_last'
    END,
    ' FROM (SELECT *, ', _rfair_tie_break_sql(ties), ' AS _rfair_tie_break FROM (', rows_sql, '))'
))[1];

-- Sums over the reviews that share a group, a rank cell and a stratum. They stand in for the rows in most fits.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_blocks(rank_cells, list_terms) AS TABLE
SELECT
    family,
    own_estimate,
    rank_cell,
    stratum,
    sum(w) AS weight,
    sum(w * x) AS wx,
        sum(w * z_1) AS wz_1,
        sum(w * z_2) AS wz_2,
        sum(w * z_3) AS wz_3,
        sum(w * z_4) AS wz_4,
        sum(w * z_5) AS wz_5,
        sum(w * z_6) AS wz_6,
        sum(w * z_7) AS wz_7,
        sum(w * z_8) AS wz_8,
        sum(w * z_9) AS wz_9,
        sum(w * z_10) AS wz_10,
    min(CASE WHEN w > 0 THEN x END) AS least_x,
    max(CASE WHEN w > 0 THEN x END) AS most_x
FROM _rfair_centred_terms(rank_cells, list_terms)
GROUP BY family, own_estimate, rank_cell, stratum;

-- What a weighted regression on the terms needs: the `inverse` of their matrix of cross-products, as a list of rows.
-- Gauss-Jordan elimination makes it, and zeroes the row and column of a term that adds nothing to those before it.
-- `slopes` are those of attention. `terms` is the number that apply.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_regression(strata, list_terms) AS TABLE
WITH RECURSIVE _rfair_cross_products AS MATERIALIZED (
    SELECT
        family,
        [
                [
                        sum(w * z_1 * z_1),
                        sum(w * z_1 * z_2),
                        sum(w * z_1 * z_3),
                        sum(w * z_1 * z_4),
                        sum(w * z_1 * z_5),
                        sum(w * z_1 * z_6),
                        sum(w * z_1 * z_7),
                        sum(w * z_1 * z_8),
                        sum(w * z_1 * z_9),
                        sum(w * z_1 * z_10)
                ],
                [
                        sum(w * z_1 * z_2),
                        sum(w * z_2 * z_2),
                        sum(w * z_2 * z_3),
                        sum(w * z_2 * z_4),
                        sum(w * z_2 * z_5),
                        sum(w * z_2 * z_6),
                        sum(w * z_2 * z_7),
                        sum(w * z_2 * z_8),
                        sum(w * z_2 * z_9),
                        sum(w * z_2 * z_10)
                ],
                [
                        sum(w * z_1 * z_3),
                        sum(w * z_2 * z_3),
                        sum(w * z_3 * z_3),
                        sum(w * z_3 * z_4),
                        sum(w * z_3 * z_5),
                        sum(w * z_3 * z_6),
                        sum(w * z_3 * z_7),
                        sum(w * z_3 * z_8),
                        sum(w * z_3 * z_9),
                        sum(w * z_3 * z_10)
                ],
                [
                        sum(w * z_1 * z_4),
                        sum(w * z_2 * z_4),
                        sum(w * z_3 * z_4),
                        sum(w * z_4 * z_4),
                        sum(w * z_4 * z_5),
                        sum(w * z_4 * z_6),
                        sum(w * z_4 * z_7),
                        sum(w * z_4 * z_8),
                        sum(w * z_4 * z_9),
                        sum(w * z_4 * z_10)
                ],
                [
                        sum(w * z_1 * z_5),
                        sum(w * z_2 * z_5),
                        sum(w * z_3 * z_5),
                        sum(w * z_4 * z_5),
                        sum(w * z_5 * z_5),
                        sum(w * z_5 * z_6),
                        sum(w * z_5 * z_7),
                        sum(w * z_5 * z_8),
                        sum(w * z_5 * z_9),
                        sum(w * z_5 * z_10)
                ],
                [
                        sum(w * z_1 * z_6),
                        sum(w * z_2 * z_6),
                        sum(w * z_3 * z_6),
                        sum(w * z_4 * z_6),
                        sum(w * z_5 * z_6),
                        sum(w * z_6 * z_6),
                        sum(w * z_6 * z_7),
                        sum(w * z_6 * z_8),
                        sum(w * z_6 * z_9),
                        sum(w * z_6 * z_10)
                ],
                [
                        sum(w * z_1 * z_7),
                        sum(w * z_2 * z_7),
                        sum(w * z_3 * z_7),
                        sum(w * z_4 * z_7),
                        sum(w * z_5 * z_7),
                        sum(w * z_6 * z_7),
                        sum(w * z_7 * z_7),
                        sum(w * z_7 * z_8),
                        sum(w * z_7 * z_9),
                        sum(w * z_7 * z_10)
                ],
                [
                        sum(w * z_1 * z_8),
                        sum(w * z_2 * z_8),
                        sum(w * z_3 * z_8),
                        sum(w * z_4 * z_8),
                        sum(w * z_5 * z_8),
                        sum(w * z_6 * z_8),
                        sum(w * z_7 * z_8),
                        sum(w * z_8 * z_8),
                        sum(w * z_8 * z_9),
                        sum(w * z_8 * z_10)
                ],
                [
                        sum(w * z_1 * z_9),
                        sum(w * z_2 * z_9),
                        sum(w * z_3 * z_9),
                        sum(w * z_4 * z_9),
                        sum(w * z_5 * z_9),
                        sum(w * z_6 * z_9),
                        sum(w * z_7 * z_9),
                        sum(w * z_8 * z_9),
                        sum(w * z_9 * z_9),
                        sum(w * z_9 * z_10)
                ],
                [
                        sum(w * z_1 * z_10),
                        sum(w * z_2 * z_10),
                        sum(w * z_3 * z_10),
                        sum(w * z_4 * z_10),
                        sum(w * z_5 * z_10),
                        sum(w * z_6 * z_10),
                        sum(w * z_7 * z_10),
                        sum(w * z_8 * z_10),
                        sum(w * z_9 * z_10),
                        sum(w * z_10 * z_10)
                ]
        ] AS matrix,
        [sum(w * z_1 * x), sum(w * z_2 * x), sum(w * z_3 * x), sum(w * z_4 * x), sum(w * z_5 * x), sum(w * z_6 * x), sum(w * z_7 * x), sum(w * z_8 * x), sum(w * z_9 * x), sum(w * z_10 * x)] AS with_x,
        -- Less than this is rounding.
        greatest(1e-10 * sum(w * (z_1 * z_1 + z_2 * z_2 + z_3 * z_3 + z_4 * z_4 + z_5 * z_5 + z_6 * z_6 + z_7 * z_7 + z_8 * z_8 + z_9 * z_9 + z_10 * z_10)), 1e-20 * sum(w)) AS least_pivot,
        max(CASE
            WHEN among_all_1 + among_all_2 IS NOT NULL THEN 10
            WHEN coalesce(among_all_1, among_all_2) IS NULL THEN 0
            ELSE 1
        END) AS terms
    FROM _rfair_centred_terms(strata, list_terms)
    GROUP BY family
),

_rfair_eliminated AS (
    SELECT
        family,
        least_pivot,
        1 AS k,
        matrix AS m
    FROM _rfair_cross_products
    UNION ALL
    SELECT
        family,
        least_pivot,
        k + 1 AS k,
        list_transform(m, lambda cells, i: list_transform(cells, lambda cell, j: CASE
            WHEN m[k][k] <= least_pivot THEN CASE WHEN k IN (i, j) THEN 0 ELSE cell END
            WHEN i = k AND j = k THEN 1 / cell
            WHEN i = k THEN cell / m[k][k]
            WHEN j = k THEN -cell / m[k][k]
            ELSE cell - cells[k] * m[k][j] / m[k][k]
        END)) AS m
    FROM _rfair_eliminated
    WHERE k <= 10
)

SELECT
    family,
    products.terms,
    done.m AS inverse,
    list_transform(done.m, lambda cells: list_dot_product(cells, products.with_x)) AS slopes
FROM _rfair_eliminated AS done
INNER JOIN _rfair_cross_products AS products USING (family)
WHERE done.k > 10;

-- The table of rfair_compare. A lift also changes when traffic moves between items. So a difference is `higher`
-- or `lower` only if it shows within items too, or if no item has the group on both sides. Any other is a `mix`.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_comparison(
    sides, differences, difference_tests, cut_lists, cut_offs, baseline, alpha, min_effect, min_reviews
) AS TABLE
WITH _rfair_each_slice AS (
        SELECT DISTINCT
            slice,
            is_baseline
        FROM query_table(sides)
    ),

    _rfair_baseline_check AS (
        SELECT
            CASE
                WHEN count(slice) = 0
                    THEN error('compare needs slice_by: what tells before from after, or one arm from another.')
                WHEN NOT bool_or(is_baseline)
                    THEN error(concat(
                        'The baseline ', coalesce(CASE WHEN regexp_matches(typeof(baseline), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((baseline)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (baseline)::VARCHAR END, 'unknown'), ' is not among the slices. Choose from: ',
                        array_to_string(list(slice ORDER BY try_cast(slice AS DOUBLE), slice)[:12], ', '),
                        CASE WHEN count(*) > 12 THEN ' and others' END, '.'
                    ))
                WHEN count(*) = 1
                    THEN error('The baseline is the only slice, so there is nothing to compare. Check slice_by.')
                ELSE TRUE
            END AS is_valid
        FROM _rfair_each_slice
    ),

_rfair_tested_differences AS (
    SELECT
        compared.*,
        compared.estimate AS test,
        compared.effect AS difference,
        min(overall.low) OVER readings AS low,
        max(overall.high) OVER readings AS high,
        CASE
        WHEN bool_or(overall.p_value IS NULL) OVER readings THEN NULL
        WHEN bool_or(compared.effect > 0) OVER readings AND bool_or(compared.effect <= 0) OVER readings THEN 1
        ELSE max(overall.p_value) OVER readings
    END AS p_value,
        inside.effect AS within_items,
        min(inside.low) OVER readings AS within_low,
        max(inside.high) OVER readings AS within_high,
        CASE
        WHEN bool_or(inside.p_value IS NULL) OVER readings THEN NULL
        WHEN bool_or(inside.effect > 0) OVER readings AND bool_or(inside.effect <= 0) OVER readings THEN 1
        ELSE max(inside.p_value) OVER readings
    END AS within_p
    FROM query_table(differences) AS compared
    LEFT JOIN query_table(difference_tests) AS overall ON compared.estimate = overall.estimate
    LEFT JOIN query_table(difference_tests) AS inside ON -compared.estimate = inside.estimate
    WHERE NOT compared.is_baseline
    WINDOW readings AS (PARTITION BY compared.slice, compared.group_by, compared.query, compared.group_name)
    QUALIFY compared.reading = min(compared.reading) OVER readings
),

_rfair_judged_differences AS (
    SELECT * FROM _rfair_judged(
        '_rfair_tested_differences', cut_lists, alpha, min_effect, min_reviews, 'higher', 'lower'
    )
)

SELECT
    judged.slice,
    judged.group_by,
    judged.query,
    judged.group_name,
    judged.exposure_lift,
    judged.baseline_lift,
    judged.difference,
    judged.low AS difference_low,
    judged.high AS difference_high,
    judged.p_value,
    judged.p_adjusted,
    CASE
        WHEN judged.verdict NOT IN ('higher', 'lower') OR judged.within_items IS NULL THEN judged.verdict
        WHEN judged.within_p < alpha AND judged.within_items * judged.difference > 0 THEN judged.verdict
        ELSE 'mix'
    END AS verdict,
    judged.within_items,
    judged.within_low,
    judged.within_high,
    judged.within_p,
    depth.*
-- The outer join makes the check run, even where nothing is compared.
FROM _rfair_baseline_check AS checked
CROSS JOIN query_table(cut_offs) AS depth
LEFT JOIN _rfair_judged_differences AS judged ON TRUE
WHERE checked.is_valid
ORDER BY try_cast(slice AS DOUBLE), slice, group_by, query, group_name;

-- Each group's lift from the labels, on which the readings of the blanks agree, and its verdict.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_judged_estimates(label_readings, powered_tests, cut_lists, alpha, min_effect) AS TABLE
WITH _rfair_agreed_estimates AS (
    SELECT
        * REPLACE (CASE
        WHEN bool_or(p_value IS NULL) OVER readings THEN NULL
        WHEN bool_or(effect > 0) OVER readings AND bool_or(effect <= 0) OVER readings THEN 1
        ELSE max(p_value) OVER readings
    END AS p_value),
        [group_by, query, CASE WHEN NOT is_mirrored THEN group_name END] AS test,
            CASE WHEN effect IS NOT NULL THEN greatest(0, 1 + effect) END AS exposure_lift,
            CASE WHEN effect IS NOT NULL THEN greatest(0, 1 + min(low) OVER readings) END AS lift_low,
            CASE WHEN effect IS NOT NULL THEN greatest(0, 1 + max(high) OVER readings) END AS lift_high
    FROM query_table(label_readings)
    LEFT JOIN query_table(powered_tests) USING (estimate)
    WINDOW readings AS (PARTITION BY group_by, query, group_name)
    QUALIFY reading = 0
)

SELECT * FROM _rfair_judged('_rfair_agreed_estimates', cut_lists, alpha, min_effect, 10);

-- The lifts at each depth, under one correction. `tests` is that of whole lists, and `shallow_tests`
-- has its rows at the other depths, each with its `depth`.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_profile(
    depth_sums, tests, shallow_tests, cut_lists, cut_offs, alpha, min_effect, min_reviews, is_sliced
) AS TABLE
WITH _rfair_every_depth AS (
    SELECT
        * REPLACE ([test, depth] AS test),
        exposure_lift - 1 AS effect
    FROM (
        SELECT * FROM query_table(shallow_tests)
        UNION ALL BY NAME
        SELECT * FROM query_table(tests)
    )
),

_rfair_profiled AS (
    SELECT
        judged.slice,
        judged.group_by,
        judged.query,
        judged.group_name,
        judged.depth,
        judged.reviews,
        coalesce(counts.shown, 0) AS shown,
        coalesce(counts.expected, 0) AS expected,
        judged.exposure_lift,
        judged.lift_low,
        judged.lift_high,
        judged.p_value,
        judged.p_adjusted,
        judged.verdict,
        cut.* EXCLUDE (top_k)
    FROM _rfair_judged('_rfair_every_depth', cut_lists, alpha, min_effect, min_reviews) AS judged
    CROSS JOIN query_table(cut_offs) AS cut
    LEFT JOIN query_table(depth_sums) AS counts
        ON judged.slice IS NOT DISTINCT FROM counts.slice AND judged.group_by IS NOT DISTINCT FROM counts.group_by AND judged.query IS NOT DISTINCT FROM counts.query AND judged.group_name IS NOT DISTINCT FROM counts.group_name AND judged.depth IS NOT DISTINCT FROM counts.depth
)

SELECT COLUMNS(lambda name: (name != 'slice' OR is_sliced))
FROM _rfair_profiled
ORDER BY try_cast(slice AS DOUBLE), slice, group_by, query, group_name, depth NULLS LAST;

-- Each lift with its test, verdict and interval, the query-level measures, and their depth.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_verdicts(
    tests, query_sums, query_rows, cut_lists, cut_offs, "normalize", pooled, alpha, min_effect, min_reviews
) AS TABLE
WITH _rfair_gaps AS (
    SELECT
        *,
        exposure_lift - 1 AS effect
    FROM query_table(tests)
)

SELECT
    judged.* EXCLUDE (lift_low, lift_high, p_without_bursts),
    measures.exp_avg, measures.exp_ratio, measures.treat_ratio, measures.wre,
    judged.lift_low,
    judged.lift_high,
    depth.*,
    judged.p_without_bursts
FROM _rfair_judged('_rfair_gaps', cut_lists, alpha, min_effect, min_reviews) AS judged
CROSS JOIN query_table(cut_offs) AS depth
LEFT JOIN _rfair_query_level(query_sums, query_rows, "normalize", pooled, TRUE) AS measures
    ON judged.slice IS NOT DISTINCT FROM measures.slice AND judged.group_by IS NOT DISTINCT FROM measures.group_by AND judged.query IS NOT DISTINCT FROM measures.query AND judged.group_name IS NOT DISTINCT FROM measures.group_name;

-- The clustered variance of each lift: estimate, variance, df. Beside it are the design_effect,
-- and what the test between items takes: their number, and their Σψ².
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_cluster_robust_variance(
    lifts, item_power_sums, reviewer_powers, unit_sums, design_effects
) AS TABLE
-- A single review's `own` is a + rest·due.
WITH _rfair_unit_totals AS (
    SELECT
        estimate,
        1 - lifted.exposure_lift AS rest,
        lifted.aa + coalesce(more.a_a, 0) AS a2,
        lifted.aa + 2 * rest * lifted.a_due + rest * rest * lifted.due_due + coalesce(more.own_own, 0)
        - 2 * lifted.exposure_share * (lifted.aa + rest * lifted.a_due + coalesce(more.own_a, 0)) AS psi2,
        lifted.k + coalesce(more.shares, 0) AS shares,
        lifted.k + coalesce(more.shares2, 0) AS own_shares2
    FROM query_table(lifts) AS lifted
    LEFT JOIN query_table(unit_sums) AS more USING (estimate)
),

_rfair_lift_moments AS MATERIALIZED (
    SELECT
        estimate,
        nullif(lifted.expected, 0) AS scale,
        round(sum(by_item.items) OVER one_family) AS items,
        least(
            by_item.ordered_items, round(sum(by_item.ordered_parts) OVER one_family) - by_item.pure_items
        ) AS telling_items,
        bursts.design_effect,
                greatest(0, by_item.psi2 + lifted.exposure_share ** 2 * sum(by_item.a2) OVER one_family)
                / scale ** 2 AS item2,
                greatest(0, by_item.psi4 + lifted.exposure_share ** 4 * sum(by_item.a4) OVER one_family)
                / scale ** 4 AS item4,
                greatest(0, by_reviewer.psi2 + lifted.exposure_share ** 2 * sum(by_reviewer.a2) OVER one_family)
                / scale ** 2 AS reviewer2,
                greatest(0, by_reviewer.psi4 + lifted.exposure_share ** 4 * sum(by_reviewer.a4) OVER one_family)
                / scale ** 4 AS reviewer4,
        greatest(0, by_unit.psi2 + lifted.exposure_share ** 2 * sum(by_unit.a2) OVER one_family) / scale ** 2 AS unit2,
        sum(by_reviewer.a2 - by_unit.a2) OVER one_family / scale ** 2 AS pairs_a,
        (by_reviewer.own_shares2 - 2 * lifted.s * by_reviewer.shares2 + lifted.s * lifted.s * sum(by_reviewer.shares2) OVER one_family)
        - (by_unit.own_shares2 - 2 * lifted.s * by_unit.shares + lifted.s * lifted.s * sum(by_unit.shares) OVER one_family) AS pairs_h,
        round(sum(by_reviewer.shares2 - by_unit.shares) OVER one_family) AS pairs
    FROM query_table(lifts) AS lifted
    INNER JOIN query_table(item_power_sums) AS by_item USING (estimate)
    INNER JOIN query_table(reviewer_powers) AS by_reviewer USING (estimate)
    INNER JOIN _rfair_unit_totals AS by_unit USING (estimate)
    LEFT JOIN query_table(design_effects) AS bursts USING (estimate)
    WINDOW one_family AS (PARTITION BY lifted.family)
)

SELECT
    clustered.*,
    moments.design_effect,
    moments.telling_items,
    moments.item2
FROM _rfair_clustered('_rfair_lift_moments') AS clustered
INNER JOIN _rfair_lift_moments AS moments USING (estimate);

-- The sums over clusters that _rfair_clustered takes. `influences` has a row per estimate and review:
-- item_id, reviewer, psi, and the two factors of ψ that a reviewer's reviews may share: a and h.
-- A row stands for so many `times` that review, each by another reviewer. If a column `is_repeat` says that a
-- reviewer has no other row in the item, the row is a unit as it stands.
CREATE OR REPLACE MACRO _rfair_influence_moments(influences) AS TABLE
WITH _rfair_marked_terms AS NOT MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        times,
        psi,
        a,
        h,
        -- A real column comes before its stand-in.
        TRUE AS is_repeat,
        is_repeat AS may_repeat
    FROM query_table(influences)
),

_rfair_merged_terms AS MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        max(times) AS times,
        sum(psi) AS psi,
        sum(a) AS a,
        avg(h) AS h
    FROM _rfair_marked_terms
    WHERE may_repeat
    GROUP BY estimate, item_id, reviewer
),

_rfair_unit_terms AS NOT MATERIALIZED (
    SELECT * FROM _rfair_merged_terms
    UNION ALL
    SELECT * EXCLUDE (is_repeat, may_repeat) FROM _rfair_marked_terms
    WHERE NOT may_repeat
)

SELECT * FROM _rfair_unit_moments('_rfair_unit_terms');

-- For each of `differences`, the sums of ψ and a that _rfair_clustered takes: of ψ in its slice and −ψ in the
-- baseline, so that an item or a reviewer that is in both is compared with itself.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_paired_moments(like_reviews, sides, differences) AS TABLE
-- On these scales, a cluster's ψ on one side is own − lift·a.
WITH _rfair_paired_terms AS NOT MATERIALIZED (
    SELECT
        lifted.family,
        lifted.baseline_family,
        lifted.group_number,
        reviews.item_id,
        reviews.reviewer,
        reviews.times,
        reviews.times * reviews.own / nullif(lifted.expected, 0) AS own,
        reviews.times * reviews.a / nullif(lifted.wt, 0) AS a
    FROM query_table(like_reviews) AS reviews
    -- Each has a match. An outer join keeps its place in the plan.
    LEFT JOIN query_table(sides) AS lifted ON reviews.own_estimate = lifted.estimate
),

_rfair_defined_differences AS (
    SELECT * FROM query_table(differences)
    WHERE effect IS NOT NULL
),

_rfair_paired_item_terms AS (
    SELECT * REPLACE (0 AS reviewer) FROM _rfair_paired_terms
),

_rfair_paired_reviewer_terms AS (
    SELECT * REPLACE (0 AS item_id) FROM _rfair_paired_terms
),

_rfair_paired_lifts AS (
    SELECT
        estimate,
        group_number,
        unnest([family, baseline_family]) AS family,
        unnest([exposure_lift, baseline_lift]) AS lift
    FROM _rfair_defined_differences
),

-- The sums take a row of hidden reviews for one reviewer. This parts it into as many as it stands for.
_rfair_parted_crowds AS (
    SELECT
        lifted.estimate,
            fsum(
                ((crowd.group_number = lifted.group_number)::INTEGER * crowd.own - lifted.lift * crowd.a) ** 2
                * (crowd.times ** (1 - 2) - 1)
            ) AS psi2,
            fsum(
                ((crowd.group_number = lifted.group_number)::INTEGER * crowd.own - lifted.lift * crowd.a) ** 4
                * (crowd.times ** (1 - 4) - 1)
            ) AS psi4
    FROM _rfair_paired_terms AS crowd
    INNER JOIN _rfair_paired_lifts AS lifted USING (family)
    WHERE crowd.times > 1
    GROUP BY lifted.estimate
)

SELECT
    estimate,
    by_item.psi2 AS item2,
    by_item.psi4 AS item4,
    by_reviewer.psi2 + coalesce(parted.psi2, 0) AS reviewer2,
    by_reviewer.psi4 + coalesce(parted.psi4, 0) AS reviewer4,
    by_unit.psi2 + coalesce(parted.psi2, 0) AS unit2,
    by_reviewer.a2 - by_unit.a2 AS pairs_a
FROM _rfair_paired_sums('_rfair_paired_item_terms', '_rfair_defined_differences') AS by_item
LEFT JOIN _rfair_paired_sums('_rfair_paired_reviewer_terms', '_rfair_defined_differences') AS by_reviewer
    USING (estimate)
LEFT JOIN _rfair_paired_sums('_rfair_paired_terms', '_rfair_defined_differences') AS by_unit USING (estimate)
LEFT JOIN _rfair_parted_crowds AS parted USING (estimate);

-- The rows of _rfair_member_powers for the members of each lead.
-- Stage: by estimate
CREATE OR REPLACE MACRO _rfair_lead_member_powers(
    lead_estimates, combined_reviews, lead_members, numbered_lists, author_terms, units, lifts
) AS TABLE
WITH _rfair_chosen_combinations AS MATERIALIZED (
    SELECT * FROM query_table(lead_members)
    INNER JOIN query_table(lead_estimates) USING (lead)
),

_rfair_member_authors AS (
    SELECT
        members.estimate,
        reviews.reviewer,
        sum(reviews.x - members.exposure_lift * lists.mean) AS own,
        sum(reviews.x - lists.mean) AS a,
        count(*)::DOUBLE AS reviews
    FROM query_table(combined_reviews) AS reviews
    INNER JOIN _rfair_chosen_combinations AS members USING (combination)
    LEFT JOIN query_table(numbered_lists) AS lists USING (list)
    GROUP BY members.estimate, reviews.reviewer
),

_rfair_member_copies AS (
    SELECT
        estimate,
        reviewer,
        sum(reviews - share) AS copies
    FROM query_table(units)
    SEMI JOIN query_table(lead_estimates) USING (estimate)
    GROUP BY estimate, reviewer
),

_rfair_lead_authors AS (
    SELECT
        *,
        reviews - coalesce(copies, 0) AS shares,
        1 AS times
    FROM _rfair_member_authors
    INNER JOIN query_table(author_terms) USING (reviewer)
    LEFT JOIN _rfair_member_copies USING (estimate, reviewer)
)

SELECT * FROM _rfair_member_powers('_rfair_lead_authors', lifts);

-- Each group's sums over its reviewers, as clusters.jinja explains.
-- Stage: by reviewer
CREATE OR REPLACE MACRO _rfair_reviewer_power_sums(reviewer_terms, lifts) AS TABLE
WITH _rfair_reviewers AS MATERIALIZED (
    SELECT
        family,
        reviewer,
        CASE WHEN min(estimate) = max(estimate) THEN min(estimate) END AS only_estimate,
        sum(own) AS own,
            sum(a) AS all_a,
            sum(reviews) AS all_reviews,
            sum(shares) AS all_shares
    FROM query_table(reviewer_terms)
    GROUP BY family, reviewer
),

-- Only reviewers with reviews in several groups need a second pass, and mostly there are none.
_rfair_members AS (
    SELECT
        only_estimate AS estimate,
        1 AS times,
        own,
        all_a, all_reviews, all_shares,
            all_a AS a,
            all_reviews AS reviews,
            all_shares AS shares
    FROM _rfair_reviewers
    WHERE only_estimate IS NOT NULL
    UNION ALL
    SELECT
        parts.estimate,
        1 AS times,
        sum(parts.own) AS own,
            min(mixed.all_a) AS all_a,
            min(mixed.all_reviews) AS all_reviews,
            min(mixed.all_shares) AS all_shares,
            sum(parts.a) AS a,
            sum(parts.reviews) AS reviews,
            sum(parts.shares) AS shares
    FROM query_table(reviewer_terms) AS parts
    INNER JOIN _rfair_reviewers AS mixed USING (family, reviewer)
    WHERE mixed.only_estimate IS NULL
    GROUP BY parts.estimate, reviewer
)

SELECT * FROM _rfair_member_powers('_rfair_members', lifts);

-- What the hidden reviews add to _rfair_reviewer_power_sums, each with an author of its own.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_hidden_power_sums(cells, lifts) AS TABLE
WITH _rfair_hidden_authors AS (
    SELECT
        estimate,
        hidden AS times,
        -exposure_lift * due AS own,
            -due AS a,
            1 AS reviews,
            1 AS shares,
            -due AS all_a,
            1 AS all_reviews,
            1 AS all_shares
    FROM query_table(cells)
    WHERE hidden > 0
)

SELECT * FROM _rfair_member_powers('_rfair_hidden_authors', lifts);

-- The table of rfair_compare_runs: Student's paired t-test over the queries that a run and the baseline both answer.
-- Both values are then means over those queries. Without any, they are those of the whole runs.
CREATE OR REPLACE MACRO _rfair_flat_paired_tests(run_values, baseline) AS TABLE
WITH RECURSIVE _rfair_runs AS (
    SELECT
        *,
        slice = coalesce(CASE WHEN regexp_matches(typeof(baseline), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((baseline)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (baseline)::VARCHAR END, 'unknown') AS is_baseline
    FROM query_table(run_values)
),

_rfair_each_slice AS (
        SELECT DISTINCT
            slice,
            is_baseline
        FROM _rfair_runs
    ),

    _rfair_baseline_check AS (
        SELECT
            CASE
                WHEN count(slice) = 0
                    THEN error('compare_runs needs slice_by: what tells before from after, or one arm from another.')
                WHEN NOT bool_or(is_baseline)
                    THEN error(concat(
                        'The baseline ', coalesce(CASE WHEN regexp_matches(typeof(baseline), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((baseline)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (baseline)::VARCHAR END, 'unknown'), ' is not among the slices. Choose from: ',
                        array_to_string(list(slice ORDER BY try_cast(slice AS DOUBLE), slice)[:12], ', '),
                        CASE WHEN count(*) > 12 THEN ' and others' END, '.'
                    ))
                WHEN count(*) = 1
                    THEN error('The baseline is the only slice, so there is nothing to compare. Check slice_by.')
                ELSE TRUE
            END AS is_valid
        FROM _rfair_each_slice
    ),

_rfair_pairs AS (
    SELECT
        run.*,
        base.value AS baseline_value,
        -- The order of a sum must not pass for a difference.
        CASE WHEN abs(run.value - base.value) < 1e-12 THEN 0 ELSE run.value - base.value END AS difference,
        difference * _rfair_flat_direction(run.metric, run.combo) AS gain
    FROM _rfair_runs AS run
    LEFT JOIN _rfair_runs AS base
        ON base.is_baseline AND run.metric IS NOT DISTINCT FROM base.metric AND run.combo IS NOT DISTINCT FROM base.combo AND run.query_key IS NOT DISTINCT FROM base.query_key
    WHERE NOT run.is_baseline AND (run.query_key IS NULL OR base.is_baseline)
),

-- A NULL value is an infinite one, and leaves no mean.
_rfair_paired AS MATERIALIZED (
    SELECT
        slice,
        metric,
        count(*) AS queries,
        count(*) FILTER (gain > 0) AS wins,
        count(*) FILTER (gain < 0) AS losses,
        CASE WHEN count(value) = count(*) THEN avg(value) END AS mean_value,
        CASE WHEN count(baseline_value) = count(*) THEN avg(baseline_value) END AS mean_baseline_value,
        CASE WHEN count(difference) = count(*) THEN avg(difference) END AS mean_difference,
        stddev_samp(difference) / sqrt(count(*)) AS standard_error
    FROM _rfair_pairs
    WHERE query_key IS NOT NULL
    GROUP BY slice, metric
),

-- Newton's method, from the approximate quantile to the exact one.
_rfair_quantiles (df, step, quantile) AS (
    SELECT DISTINCT
        queries - 1e0 AS df,
        0 AS step,
        _rfair_t_quantile(queries - 1e0) AS quantile
    FROM _rfair_paired
    WHERE queries > 1
    UNION ALL
    SELECT
        df,
        step + 1 AS step,
        quantile + (_rfair_exact_t_p(quantile, df) - 0.05) / 2 * sqrt(df * pi())
        * exp(lgamma(df / 2) - lgamma((df + 1) / 2)) * (1 + quantile ** 2 / df) ** ((df + 1) / 2) AS quantile
    FROM _rfair_quantiles
    WHERE step < 7
),

_rfair_tested AS (
    SELECT
        _rfair_paired.*,
        quantile * standard_error AS half,
        row_number() OVER () AS test,
        CASE
            WHEN standard_error > 0 THEN _rfair_exact_t_p(mean_difference / standard_error, df)
            WHEN standard_error = 0 AND mean_difference != 0 THEN 0
        END AS p_value
    FROM _rfair_paired
    LEFT JOIN _rfair_quantiles ON df = queries - 1 AND step = 7
),

_rfair_counted AS (
        SELECT
            *,
            p_value IS NOT NULL AND TRUE AS is_counted,
            max(p_value) OVER (PARTITION BY is_counted, test) AS worst,
            1 / count(*) OVER (PARTITION BY is_counted, test) AS part
        FROM _rfair_tested
    ),

    _rfair_stepped AS (
        SELECT
            *,
            worst * sum(part) OVER (PARTITION BY is_counted ORDER BY worst DESC) AS stepped
        FROM _rfair_counted
    ),

    _rfair_adjusted AS (
        SELECT
            * EXCLUDE (test, is_counted, worst, part, stepped),
            CASE
                WHEN is_counted THEN least(1, max(stepped) OVER (PARTITION BY is_counted ORDER BY worst))
            END AS p_adjusted
        FROM _rfair_stepped
    )

SELECT
    slice,
    metric,
    combo,
    CASE WHEN queries > 0 THEN mean_value WHEN isfinite(value) THEN value END AS value,
    CASE WHEN queries > 0 THEN mean_baseline_value WHEN isfinite(baseline_value) THEN baseline_value END AS baseline_value,
    CASE WHEN queries > 0 THEN mean_difference WHEN isfinite(difference) THEN difference END AS difference,
    mean_difference - half AS difference_low,
    mean_difference + half AS difference_high,
    queries,
    wins,
    losses,
    p_value,
    p_adjusted
FROM _rfair_baseline_check AS checked
LEFT JOIN _rfair_pairs ON checked.is_valid AND query_key IS NULL
LEFT JOIN _rfair_adjusted USING (slice, metric)
WHERE checked.is_valid AND metric IS NOT NULL
ORDER BY scope ASC, place ASC, place_within ASC;

-- Each lift's p-value, band of chance and interval, from the most cautious of the tests that apply:
-- the permutation test, the cluster randomisation test, the wider of the two under bursts, and Student's
-- between items. The normal approximation gets Wilson and Hilferty's correction for skew, on the long tail only.
-- The interval spans Wilson's for the share of exposure and a score interval from the clustered variance.
-- Both stay right for a group that gets no attention.
-- Stage: overall, inlined
CREATE OR REPLACE MACRO _rfair_reading_tests(
    lifts, permutation_test, cluster_randomisation_test, cluster_robust_variance
) AS TABLE
WITH _rfair_chances AS (
    SELECT
        *,
        FALSE AS allows_for_bursts
    FROM (
        SELECT * FROM query_table(permutation_test)
        UNION ALL
        SELECT * FROM query_table(cluster_randomisation_test)
    )
    UNION ALL
    SELECT
        estimate,
        robust.design_effect * greatest(drawn.variance, shuffled.variance) AS variance,
        sqrt(robust.design_effect) * drawn.skewness AS skewness,
        TRUE AS allows_for_bursts
    FROM query_table(cluster_robust_variance) AS robust
    INNER JOIN query_table(cluster_randomisation_test) AS drawn USING (estimate)
    LEFT JOIN query_table(permutation_test) AS shuffled USING (estimate)
    WHERE robust.design_effect > 1
),

_rfair_standardised AS (
    SELECT
        estimate,
        chance.skewness,
        chance.allows_for_bursts,
        (nullif(sqrt(chance.variance), 0)) / nullif(lifted.expected, 0) AS deviation,
        abs(lifted.exposure_lift - 1) / deviation AS z,
        sign(lifted.exposure_lift - 1) * chance.skewness AS a,
        CASE WHEN a > 1e-6 THEN least(z, 6 / a * (cbrt(1 + a * z / 2) - 1) + a / 6) ELSE z END / sqrt(2) AS tail
    FROM _rfair_chances AS chance
    INNER JOIN query_table(lifts) AS lifted USING (estimate)
),

_rfair_cautious AS (
    SELECT
        estimate,
        count(z) = count(*) AS is_defined,
        min(tail) FILTER (NOT allows_for_bursts) AS chance_tail,
        min(tail) FILTER (allows_for_bursts) AS burst_tail,
        max(greatest(1.959963984540054e0, CASE
        WHEN (-skewness) > 1e-6 THEN 2 / (-skewness) * ((1 + (-skewness) * (1.959963984540054e0 - (-skewness) / 6) / 6) ** 3 - 1)
    END) * deviation) AS below,
        max(greatest(1.959963984540054e0, CASE
        WHEN skewness > 1e-6 THEN 2 / skewness * ((1 + skewness * (1.959963984540054e0 - skewness / 6) / 6) ** 3 - 1)
    END) * deviation) AS above,
        coalesce(max(deviation), 0) AS widest
    FROM _rfair_standardised
    GROUP BY estimate
),

_rfair_sized AS (
    SELECT
        *,
        CASE WHEN 1 - s > 0 THEN ((1.959963984540054e0 * widest) ** 2 * s) / (1 - s) ELSE 0 END AS width,
        sqrt(greatest(0, width * exposure_share * (1 - exposure_share)) + width * width / 4) AS half,
        CASE WHEN exposure_lift > 0 THEN (_rfair_t_quantile(df) ** 2 * variance) / (exposure_lift) ELSE 0 END AS score_width,
        sqrt(score_width * exposure_lift + score_width * score_width / 4) AS score_half,
        CASE
            WHEN telling_items >= 10 AND exposure_lift > 0
                THEN sqrt(item2 * telling_items / (telling_items - 1) / exposure_lift)
        END AS item_error
    FROM query_table(lifts)
    INNER JOIN _rfair_cautious USING (estimate)
    INNER JOIN query_table(cluster_robust_variance) USING (estimate)
),

_rfair_tails AS (
    SELECT
        *,
        least(chance_tail, CASE
            WHEN item_error > 1e-12 THEN _rfair_t_tail((exposure_lift - 1) / item_error, telling_items - 1)
        END) AS tail
    FROM _rfair_sized
),

-- The last is the p-value if there were no bursts.
_rfair_p_values AS (
    SELECT
        *,
        [least(1, _rfair_erfc(each)) FOR each IN [least(tail, burst_tail), tail]] AS p_values
    FROM _rfair_tails
)

SELECT
    slice,
    group_by,
    query,
    group_name,
    reading,
    test,
    reviews,
    items,
    review_share,
    s AS expected_share,
    exposure_share,
    exposure_lift,
    review_lift,
    item_lift,
    CASE WHEN is_defined THEN greatest(0, 1 - below) END AS chance_low,
    CASE WHEN is_defined THEN 1 + above END AS chance_high,
    CASE WHEN is_defined THEN p_values[1] END AS p_value,
    CASE WHEN is_defined AND design_effect > 1 THEN p_values[2] END AS p_without_bursts,
    least(
        (exposure_share + width / 2 - half) / nullif((1 + width) * s, 0),
        exposure_lift + score_width / 2 - score_half
    ) AS lift_low,
    CASE WHEN exposure_lift IS NOT NULL THEN least(1 / s, greatest(
        (exposure_share + width / 2 + half) / ((1 + width) * s), exposure_lift + score_width / 2 + score_half
    )) END AS lift_high
FROM _rfair_p_values
WHERE is_subject;

-- A 95% interval and a p-value for each of `effects`, which has estimate and effect. `variances` has a row
-- for each test of an estimate, with its variance and df. The largest p-value and the widest interval hold.
CREATE OR REPLACE MACRO _rfair_t_test(effects, variances) AS TABLE
WITH _rfair_studentised AS (
    SELECT
        estimate,
        max(_rfair_t_quantile(tried.df) * sqrt(tried.variance)) AS half,
        min(CASE
            WHEN tried.variance > 1e-24 THEN _rfair_t_tail(measured.effect / sqrt(tried.variance), tried.df)
        END) AS tail
    FROM query_table(effects) AS measured
    INNER JOIN query_table(variances) AS tried USING (estimate)
    GROUP BY estimate
)

SELECT
    measured.*,
    measured.effect - tried.half AS low,
    measured.effect + tried.half AS high,
    CASE WHEN tried.tail IS NOT NULL THEN least(1, _rfair_erfc(tried.tail)) END AS p_value
FROM query_table(effects) AS measured
LEFT JOIN _rfair_studentised AS tried USING (estimate);

-- For each `reading`, from 0, how many reviews of each list and value y are on no page.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_hidden_ratings(total_rows, total_lists, coverage, valued, value_name) AS TABLE
WITH _rfair_value_counts AS (
    SELECT
        0 AS subject,
        item_id,
        snapshot,
        kind,
        coalesce(fsum(counts.total), 0) AS total,
        count(counts.x) AS held
    FROM (
        SELECT
            lists.item_id,
            lists.snapshot,
            published.value AS kind,
            published.total
        FROM query_table(total_rows) AS published
        INNER JOIN query_table(total_lists) AS lists ON published.item_key = lists.item_key AND published.snapshot_key IS NOT DISTINCT FROM lists.snapshot_key
        UNION ALL BY NAME
        SELECT * RENAME (y AS kind) FROM query_table(valued)
        SEMI JOIN (SELECT item_id, snapshot FROM query_table(total_lists) WHERE ratings > 0) USING (item_id, snapshot)
    ) AS counts
    WHERE (SELECT covered.items_with_totals > 0 FROM query_table(coverage) AS covered)
    GROUP BY item_id, snapshot, kind
    QUALIFY CASE
        WHEN sum(count(counts.total)) OVER (PARTITION BY kind) > 0 THEN TRUE
        ELSE error(concat(
        'The value ', value_name, ' is "', kind, '" on some page, and in no row of the totals, so they cannot answer it. ',
        'Check that it means the same in both, and fill in what is NULL. If there are none, add a total of 0.'
    ))
    END
)

SELECT
    reading,
    item_id,
    snapshot,
    kind AS y,
    hidden
FROM _rfair_readings('_rfair_value_counts', total_lists)
WHERE kind IS NOT NULL;

-- How many reviews of each list are on no page. Each group is read against the rest, whose group_name is NULL, so
-- a `reading` belongs to one group. The first of each `is_reported`. Raises on a group that the totals do not know.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_hidden_reviews(
    total_rows, total_lists, coverage, grouped_reviews, group_names, groupings
) AS TABLE
WITH _rfair_total_labels AS MATERIALIZED (
    SELECT
        item_key,
        snapshot_key,
        total,
        unnest(groupings) AS group_by,
        unnest(list_value(*COLUMNS('^group_\d+$'))) AS spelling
    FROM query_table(total_rows)
),

_rfair_every_spelling AS (
    SELECT * FROM query_table(group_names)
    UNION ALL BY NAME
    SELECT DISTINCT
        group_by,
        spelling
    FROM _rfair_total_labels
),

_rfair_total_names AS (
    SELECT DISTINCT
        group_by,
        spelling,
        coalesce(min(group_name) OVER one_group, min(spelling) OVER one_group) AS group_name
    FROM _rfair_every_spelling
    WINDOW one_group AS (PARTITION BY group_by, _rfair_folded(spelling))
),

_rfair_group_counts AS MATERIALIZED (
    SELECT
        group_by,
        group_name,
        item_id,
        snapshot,
        fsum(counts.total) AS total,
        sum(counts.held) AS held
    FROM (
        SELECT
            group_by,
            group_name,
            lists.item_id,
            lists.snapshot,
            published.total
        FROM _rfair_total_labels AS published
        INNER JOIN _rfair_total_names USING (group_by, spelling)
        INNER JOIN query_table(total_lists) AS lists ON published.item_key = lists.item_key AND published.snapshot_key IS NOT DISTINCT FROM lists.snapshot_key
        UNION ALL BY NAME
        SELECT
            group_by,
            group_name,
            item_id,
            snapshot,
            1 AS held
        FROM query_table(grouped_reviews)
        SEMI JOIN (SELECT item_id, snapshot FROM query_table(total_lists) WHERE ratings > 0) USING (item_id, snapshot)
    ) AS counts
    GROUP BY group_by, group_name, item_id, snapshot
),

_rfair_subjects AS MATERIALIZED (
    SELECT
        group_by,
        group_name,
        row_number() OVER (ORDER BY group_by, group_name)::INTEGER AS subject
    FROM _rfair_group_counts
    WHERE (SELECT covered.items_with_totals > 0 FROM query_table(coverage) AS covered)
    GROUP BY group_by, group_name
    HAVING CASE
        WHEN count(total) > 0 THEN sum(total) > 0 OR sum(held) > 0
        ELSE error(concat(
        'The grouping ', group_by, ' is "', group_name, '" on some page, and in no row of the totals, so they cannot answer it. ',
        'Check that it means the same in both, and fill in what is NULL. If there are none, add a total of 0.'
    ))
    END
),

_rfair_members_and_rest AS (
    SELECT
        subjects.subject,
        item_id,
        snapshot,
        unnest([FALSE, TRUE]) AS kind,
        unnest([greatest(0, lists.ratings - coalesce(own.total, 0)), coalesce(own.total, 0)]) AS total,
        unnest([lists.held - coalesce(own.held, 0), coalesce(own.held, 0)]) AS held
    FROM _rfair_subjects AS subjects
    CROSS JOIN query_table(total_lists) AS lists
    LEFT JOIN _rfair_group_counts AS own USING (group_by, group_name, item_id, snapshot)
)

SELECT
    6 * subject + counts.reading AS reading,
    counts.reading = 0 AS is_reported,
    counts.is_on_top,
    subjects.group_by,
    counts.item_id,
    counts.snapshot,
    CASE WHEN counts.kind THEN subjects.group_name END AS group_name,
    counts.hidden
FROM _rfair_readings('_rfair_members_and_rest', total_lists) AS counts
INNER JOIN _rfair_subjects AS subjects USING (subject);

-- Weighted rank equality of each group against the rest of its list, exact, in O(n log n).
-- In:  group_by, item_id, snapshot, group_name, exposure, utility (never NULL)
-- Out: group_by, item_id, snapshot, group_name, wre, with no row where it is undefined
--
-- Short lists are joined with themselves. Long ones go through running sums, whose differences can
-- cancel: where too few digits survive, which includes a divisor of 0, the pairs are visited too.
CREATE OR REPLACE MACRO _rfair_wre(scored, longest_joined := 500) AS TABLE
WITH _rfair_wre_ranges AS MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        count(*) AS reviews,
        min(utility) AS least_u,
        max(utility) AS most_u,
        min(exposure) AS least_x,
        max(exposure) AS most_x
    FROM query_table(scored)
    GROUP BY group_by, item_id, snapshot, group_name
),

_rfair_wre_lists AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        -- Small integers join and sort faster than the texts that they stand for.
        row_number() OVER ()::INTEGER AS list_id,
        sum(reviews) > longest_joined AS is_long,
        min(least_u) AS lowest,
        -- A power of two changes no digit, and keeps products of huge utilities finite.
        2 ** -ceil(log2(greatest(max(most_u), -lowest, 1e-300))) AS rescale
    FROM _rfair_wre_ranges
    GROUP BY group_by, item_id, snapshot
    HAVING count(*) > 1 AND max(most_u) > lowest AND max(most_x) > min(least_x)
),

_rfair_wre_cells AS MATERIALIZED (
    SELECT
        lists.*,
        ranges.group_name,
        row_number() OVER ()::INTEGER AS cell_id
    FROM _rfair_wre_ranges AS ranges
    INNER JOIN _rfair_wre_lists AS lists USING (group_by, item_id, snapshot)
),

_rfair_wre_points AS MATERIALIZED (
    SELECT
        cells.list_id,
        cells.cell_id,
        cells.is_long,
        reviews.exposure AS x,
        reviews.utility * cells.rescale AS u,
        reviews.utility > cells.lowest AS above_lowest
    FROM query_table(scored) AS reviews
    INNER JOIN _rfair_wre_cells AS cells USING (group_by, item_id, snapshot, group_name)
    -- With each list's rows side by side, the join of pairs stays in the CPU's cache.
    ORDER BY cells.list_id, cells.cell_id
),

_rfair_wre_long AS MATERIALIZED (
    SELECT * FROM _rfair_wre_points
    WHERE is_long
),

_rfair_wre_summed AS MATERIALIZED (
    SELECT
        *,
        divisor > 1e-5 * magnitude AS is_accurate
    FROM _rfair_wre_running_sums('_rfair_wre_long')
),

_rfair_wre_short_pairs AS (
    SELECT
        worse.cell_id AS worse_cell,
        better.cell_id AS better_cell,
        sum(abs((worse.x - better.x) * (better.u - worse.u))) AS divisor,
        -- Pairs in the right order cancel between the two sums, and inverted ones count twice.
        (divisor + sum((worse.x - better.x) * (better.u - worse.u))) / 2 AS inverted
    FROM _rfair_wre_points AS worse
    INNER JOIN _rfair_wre_points AS better
        ON worse.list_id = better.list_id AND worse.u < better.u AND worse.cell_id != better.cell_id
    -- Most reviews have no votes, and are never the better of a pair.
    WHERE better.above_lowest AND NOT better.is_long AND NOT worse.is_long
    GROUP BY worse_cell, better_cell
),

_rfair_wre_doubtful AS MATERIALIZED (
    SELECT
        list_id,
        cell_id,
        x,
        u,
        count(*) AS copies
    FROM _rfair_wre_long
    WHERE list_id IN (
        SELECT summed.list_id FROM _rfair_wre_summed AS summed
        WHERE NOT summed.is_accurate
    )
    GROUP BY ALL
),

_rfair_wre_terms AS (
    SELECT
        unnest([worse_cell, better_cell]) AS cell_id,
        unnest([inverted, -inverted]) AS numerator,
        divisor
    FROM _rfair_wre_short_pairs
    UNION ALL
    SELECT
        cell_id,
        numerator,
        divisor
    FROM _rfair_wre_summed
    WHERE is_accurate
    UNION ALL
    SELECT
        own.cell_id,
        own.copies * rest.copies * (own.x - rest.x) * abs(own.u - rest.u)
        * (sign(own.x - rest.x) != sign(own.u - rest.u))::INT AS numerator,
        own.copies * rest.copies * abs((own.x - rest.x) * (own.u - rest.u)) AS divisor
    FROM _rfair_wre_summed AS summed
    INNER JOIN _rfair_wre_doubtful AS own ON summed.cell_id = own.cell_id
    INNER JOIN _rfair_wre_doubtful AS rest
        ON own.list_id = rest.list_id AND own.cell_id != rest.cell_id
    WHERE NOT summed.is_accurate
),

_rfair_wre_values AS (
    SELECT
        cell_id,
        greatest(-1, least(1, sum(numerator) / sum(divisor))) AS wre
    FROM _rfair_wre_terms
    GROUP BY cell_id
    HAVING sum(divisor) > 0
)

SELECT
    cells.group_by,
    cells.item_id,
    cells.snapshot,
    cells.group_name,
    measured.wre
FROM _rfair_wre_cells AS cells
INNER JOIN _rfair_wre_values AS measured ON cells.cell_id = measured.cell_id;

-- nDCG of each topic that has something relevant: its samples' mean gain, over that of the pool in
-- its best order.
--
-- shown:  topic  utility  exposure
--         1      1        1.0
--         1      2        0.5
--
-- pools:  topic  utility
--         1      1
--         1      2
--
-- topics:  topic  samples
--          1      1
--
-- FROM _rfair_flat_ndcg('shown', 'pools', 'topics', '1 / position', NULL);
--
--   topic  metric  value
--   1      nDCG    0.8
CREATE OR REPLACE MACRO _rfair_flat_ndcg(shown, pools, topics, attention, top_k) AS TABLE
WITH _rfair_best_order AS MATERIALIZED (
    SELECT
        topic,
        utility,
        row_number() OVER (PARTITION BY topic ORDER BY utility DESC) AS position
    FROM query_table(pools)
    WHERE utility > 0
),

_rfair_best_curve AS (
    SELECT * FROM _rfair_attention('_rfair_best_order', attention, top_k, 'attention', 'top_k')
),

_rfair_best_gains AS (
    SELECT
        topic,
        sum(utility * exposure) AS best_gain
    FROM _rfair_best_order
    INNER JOIN _rfair_best_curve USING (position)
    GROUP BY topic
),

_rfair_gains AS (
    SELECT
        topic,
        sum(utility * exposure) AS gain
    FROM query_table(shown)
    GROUP BY topic
)

SELECT
    topic,
    'nDCG' AS metric,
    coalesce(gain, 0) / samples / nullif(best_gain, 0) AS value
FROM _rfair_best_gains
INNER JOIN query_table(topics) USING (topic)
LEFT JOIN _rfair_gains USING (topic);

-- The mean utility of what readers see under each query, weighted by attention, and its share of
-- what the best order for utility would deliver. A NULL utility counts as 0.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_utilities(exposed_ranking, positions, weights, attention, top_k, has_utility) AS TABLE
WITH _rfair_reviews AS (
    SELECT
        *,
        coalesce(utility, 0) AS worth,
        row_number() OVER (PARTITION BY item_id, snapshot ORDER BY coalesce(utility, 0) DESC) AS best_position
    FROM query_table(exposed_ranking)
),

_rfair_delivered AS (
    SELECT
        reviews.item_id,
        reviews.snapshot,
        sum(reviews.exposure * reviews.worth) AS delivered,
        sum(best.exposure * reviews.worth) AS attainable
    FROM _rfair_reviews AS reviews
    INNER JOIN _rfair_attention(positions, attention, top_k, 'attention', 'top_k') AS best
        ON reviews.best_position = best.position
    GROUP BY reviews.item_id, reviews.snapshot
)

SELECT
    lists.slice,
    lists.query,
    (sum(lists.weight * utilities.delivered)) / nullif(sum(lists.weight * lists.t), 0) AS utility_seen,
    (sum(lists.weight * utilities.delivered)) / nullif(greatest(sum(lists.weight * utilities.attainable), 0), 0) AS utility_share
FROM _rfair_delivered AS utilities
INNER JOIN query_table(weights) AS lists USING (item_id, snapshot)
WHERE has_utility
GROUP BY lists.slice, lists.query;

-- The rows of _rfair_attention for the positions of reviews. Nothing is cut where exposure is observed,
-- which a macro may learn only from the rows.
CREATE OR REPLACE MACRO _rfair_review_attention(positions, attention, top_k) AS TABLE
SELECT * FROM _rfair_attention(
    positions, attention, top_k, 'attention', 'top_k',
    is_whole := (SELECT bool_or(held.is_observed) FROM query_table(positions) AS held)
);

-- For each tie among the rows of `positioned`, the mean attention of its positions: tie_first, tie_last,
-- exposure. A tie that lies wholly past the cut-off has no row.
--
-- lists:  tie_first  tie_last
--         1          1
--         2          5
--
-- FROM _rfair_shared_attention('lists', '1 / position', 2, 'attention', 'top_k');
--
--   tie_first  tie_last  exposure
--   2          5         0.125
CREATE OR REPLACE MACRO _rfair_shared_attention(positioned, model, cut_off, model_option, cut_off_option) AS TABLE
WITH _rfair_spans AS MATERIALIZED (
    SELECT DISTINCT
        tie_first,
        tie_last
    FROM query_table(positioned)
    WHERE tie_first < tie_last AND coalesce(tie_first <= try_cast(cut_off AS DOUBLE), TRUE)
),

_rfair_spanned AS (
    SELECT unnest(range(1, max(tie_last) + 1)) AS position FROM _rfair_spans
),

_rfair_running AS MATERIALIZED (
    SELECT
        position,
        exposure,
        fsum(exposure) OVER (ORDER BY position) AS so_far
    FROM _rfair_attention('_rfair_spanned', model, cut_off, model_option, cut_off_option)
)

SELECT
    spans.tie_first,
    spans.tie_last,
    (opening.exposure + (closing.so_far - opening.so_far)) / (spans.tie_last - spans.tie_first + 1) AS exposure
FROM _rfair_spans AS spans
INNER JOIN _rfair_running AS opening ON spans.tie_first = opening.position
INNER JOIN _rfair_running AS closing ON spans.tie_last = closing.position;

-- `attributes`, one text or a list, as the columns attribute_1, attribute_2, … for `ranked_reviews` to carry.
CREATE OR REPLACE MACRO _rfair_attributes(attributes) AS
list_transform(
    range(1, len(_rfair_groupings(attributes)) + 1),
    lambda number: { 'name': 'attribute_' || number, 'sql': _rfair_groupings(attributes)[number]['expression'] }
);

-- A query for the rows of a table that has a `reviewer`, with `unmatched` and group_1, group_2, ….
-- `group_by` reads the reviewers alone. `reviewers_sql` has a row for each, and its _rfair_author.
CREATE OR REPLACE MACRO _rfair_by_reviewer_sql(rows_name, reviewers_sql, group_by) AS
concat(
    $$SELECT COLUMNS('^_rfair_own_(.*)') AS '\1', _rfair_unmatched AS unmatched$$,
        list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: format($$, coalesce(CASE WHEN regexp_matches(typeof(_rfair_value_{0}), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((_rfair_value_{0})::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (_rfair_value_{0})::VARCHAR END, 'unknown') AS group_{0}$$, number)), 'string_agg', ''),
    ' FROM (SELECT _rfair_own.*, reviewers._rfair_author IS NULL AS _rfair_unmatched',
    list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: concat(', ', each['expression'], ' AS _rfair_value_', number)), 'string_agg', ''),
    -- Under their own names, these columns could be taken for the reviewers'.
    $$ FROM (SELECT COLUMNS('(.*)') AS '_rfair_own_\1' FROM $$, rows_name, ') AS _rfair_own',
    ' LEFT JOIN ', reviewers_sql, ' AS reviewers ON reviewers._rfair_author = _rfair_own._rfair_own_reviewer)'
);

-- A further column for _rfair_ranking_sql. Without an expression it is NULL or, if `optional`,
-- the source's column of that name: a real column comes before an alias. A list becomes a row.
CREATE OR REPLACE MACRO _rfair_carried(name, expression, optional) AS {
    'name': name,
    'sql': CASE
        WHEN typeof(expression) LIKE '%[]'
            THEN coalesce(
                '(' || list_aggregate(list_transform(_rfair_groupings(expression), lambda each, number: each['expression']), 'string_agg', ', ') || ')',
                'NULL::BOOLEAN'
            )
        WHEN expression IS NOT NULL THEN _rfair_expression_sql(expression)
        WHEN optional THEN 'NULL::BOOLEAN AS ' || name || ', ' || name
        ELSE 'NULL::BOOLEAN'
    END
};

-- `given`, one text or a list of two, as the columns given_1 and given_2 for `ranked_reviews` to carry.
CREATE OR REPLACE MACRO _rfair_covariates(given) AS
CASE
    WHEN len(_rfair_groupings(given)) IN (1, 2)
        THEN [
            { 'name': 'given_1', 'sql': _rfair_groupings(given)[1]['expression'] },
            { 'name': 'given_2', 'sql': coalesce(_rfair_groupings(given)[2]['expression'], 'NULL::BOOLEAN') }
        ]
    ELSE error(concat(
        'given takes one or two covariates, not ', len(_rfair_groupings(given)), '. With more, the test raises ',
        'false alarms. Choose two at most, or combine several into one score, as in length + 10 * votes.'
    ))
END;

-- The one grouping of a flat metric as SQL, which raises if it is a list. Without one, a constant.
CREATE OR REPLACE MACRO _rfair_flat_group_sql(group_by) AS
CASE
    WHEN group_by IS NULL THEN '0'
    WHEN typeof(group_by) LIKE '%[]' THEN error('group_by must be one column or expression. Make a call for each.')
    ELSE format(
        '_rfair_flat_one_group({}) AS "{}"',
        _rfair_groupings(group_by)[1]['expression'], replace(_rfair_groupings(group_by)[1]['name'], '"', '')
    )
END;

-- The rows of _rfair_ranking_sql in the table `ranked`. Where a grouping reads an inferred group that
-- was not labelled this far down, its label is a mark, which the stages that count the review refuse.
-- rfair_unlabelled maps each group that the review lacks to the depth of its labels.
CREATE OR REPLACE MACRO _rfair_unlabelled_sql(ranked, group_by) AS
concat(
    'SELECT *', ' REPLACE (' || list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: concat(
        'CASE WHEN rfair_unlabelled IS NULL THEN _rfair_group_', number,
        ' ELSE coalesce(''not labelled past position '' || least(', list_aggregate(list_transform(
        regexp_extract_all(json_serialize_sql('SELECT ' || each['expression'])::VARCHAR, '(?i)"column_names":\[(?:"(?:reviews|reviewers|items)",)?"([^"\\]+)"', 1),
        lambda name: '(rfair_unlabelled::MAP(VARCHAR, INTEGER))[''' || replace(lower(name), '''', '''''') || '''], '
    ), 'string_agg', ''), 'NULL::INTEGER), _rfair_group_', number,
        ') END AS _rfair_group_', number
    )), 'string_agg', ', ') || ')',
    ' FROM (SELECT *, NULL::MAP(VARCHAR, INTEGER) AS rfair_unlabelled FROM ', ranked, ')'
);

-- SQL for a row's faults in the keys of order_by: bit n - 1 is set if key n is empty, and bit
-- 15 + n if it is NaN. A sort carries this far more cheaply than the keys.
CREATE OR REPLACE MACRO _rfair_key_faults_sql(order_by) AS
concat('(0::UINTEGER', list_aggregate(list_transform(_rfair_order_terms(order_by), lambda each, number: format(
        $$ | CASE
            WHEN {0} IS NULL OR ({2} AND typeof({0}) = 'VARCHAR' AND {0}::VARCHAR = '') THEN 1::UINTEGER << {1}
            WHEN typeof({0}) IN ('DOUBLE', 'FLOAT') AND isnan(try_cast({0} AS DOUBLE)) THEN 65536::UINTEGER << {1}
            ELSE 0::UINTEGER
        END$$,
        each['key'], least(number, 15) - 1, each['direction'] ILIKE '%desc%'
    )), 'string_agg', ''), ')');

-- How many reviews lack each key of order_by, or have NaN for it:
-- key, is_placed, reviews, empty, empty_example, nan, nan_example. `is_placed` is whether the order says
-- where the empty ones stand.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_order_keys(ranked_reviews, order_by) AS TABLE
WITH _rfair_fault_counts AS (
    SELECT
        key_faults,
        count(*) AS reviews,
        min(CASE WHEN key_faults > 0 THEN item_id END) AS item_id
    FROM query_table(ranked_reviews)
    WHERE order_by IS NOT NULL
    GROUP BY key_faults
),

_rfair_key_bits AS (
    SELECT
        unnest(list_transform(_rfair_order_terms(order_by), lambda term, number: {
            'key': regexp_replace(term['key'], '(?s)^\(?"([^"]*)"\)?$|^\(\s*(.*?)\s*\)$', '\1\2'),
            'is_placed': term['direction'] ILIKE '%nulls%',
            'flag': 1::BIGINT << (least(number, 15) - 1)
        }), recursive := TRUE)
)

SELECT
    bits.key,
    bits.is_placed,
    sum(counts.reviews)::BIGINT AS reviews,
        sum(CASE WHEN (counts.key_faults & (bits.flag << 0)) > 0 THEN counts.reviews ELSE 0 END)::BIGINT AS empty,
        min(CASE WHEN (counts.key_faults & (bits.flag << 0)) > 0 THEN 'in item ' || counts.item_id END) AS empty_example,
        sum(CASE WHEN (counts.key_faults & (bits.flag << 16)) > 0 THEN counts.reviews ELSE 0 END)::BIGINT AS nan,
        min(CASE WHEN (counts.key_faults & (bits.flag << 16)) > 0 THEN 'in item ' || counts.item_id END) AS nan_example
FROM _rfair_key_bits AS bits
CROSS JOIN _rfair_fault_counts AS counts
GROUP BY bits.key, bits.is_placed, bits.flag;

-- The query for each key of order_by that is text, unless it is cast to text:
-- name, is_column, is_even (whether all values are as long), has_gaps, sample.
-- Types are known when it is bound, so for any other key nothing is read.
CREATE OR REPLACE MACRO _rfair_text_keys_sql(ordered, order_by, role) AS
concat(
    'SELECT '''' AS name, false AS is_column, false AS is_even, false AS has_gaps, [''''] AS sample WHERE false',
    list_aggregate(list_transform(_rfair_order_terms(order_by), lambda each, number: CASE
        WHEN regexp_matches(each['key'], '(?i)(::\s*(varchar|text|string)|\sas\s+(varchar|text|string)\s*\)|\scollate\s+\S+)[\s)]*$') THEN ''
        ELSE format(
            $$ UNION ALL SELECT '{0}', {1}, min(strlen(value)) = max(strlen(value)), count(value) < count(*),
                list_append(
                    arg_min(left(value, 100), hash(source_row), 500) FILTER (value IS NOT NULL),
                    arg_max(left(value, 100), strlen(value))
                )
            FROM (
                SELECT source_row, CASE
                    WHEN strlen(text) > 4 THEN text
                    WHEN NOT contains(['', '-', 'n/a', 'na', 'nan', 'none', 'null'], lower(text)) THEN text
                END AS value
                FROM (
                    SELECT source_row,
                        CASE WHEN typeof({2}) = 'JSON' THEN trim({2}::VARCHAR, '"') ELSE {2}::VARCHAR END AS text
                    FROM {3} AS {4} WHERE typeof({2}) IN ('VARCHAR', 'VARCHAR[]', 'JSON') AND {2} IS NOT NULL
                )
            )$$,
            replace(each['key'], '''', ''''''),
            regexp_full_match(each['key'], '\(?\s*(([[:alpha:][:^ascii:]_][\w[:^ascii:]]*|"([^"]|"")*")\.)?([[:alpha:][:^ascii:]_][\w[:^ascii:]]*|"([^"]|"")*")\s*\)?'),
            each['key'], ordered, role
        )
    END), 'string_agg', '')
);

-- SQL for the first key of an order as a number that rises with time, or NULL if a key of this type and
-- name is no time. Many dumps count seconds since 1970, which are far more than any hours of play.
CREATE OR REPLACE MACRO _rfair_key_time_sql(order_by, key_type) AS
CASE
    WHEN key_type SIMILAR TO 'DATE|TIME[A-Z_ ]*' THEN $$CASE
        WHEN typeof(_rfair_order_1) = 'TIME' THEN epoch(try_cast(_rfair_order_1 AS TIME))
        WHEN typeof(_rfair_order_1) SIMILAR TO 'DATE|TIMESTAMP[A-Z_ ]*|VARCHAR' THEN epoch(try_cast(_rfair_order_1 AS TIMESTAMP))
        ELSE try_cast(_rfair_order_1 AS DOUBLE)
    END$$
    WHEN regexp_matches(_rfair_order_terms(order_by)[1]['key'], '(?i)time|date|created|posted|_at\b')
        THEN 'CASE WHEN try_cast(_rfair_order_1 AS DOUBLE) > 1e7 THEN try_cast(_rfair_order_1 AS DOUBLE) END'
END;

-- ORDER BY text with NULLs last, whatever the session's default. It reads each key from a column,
-- _rfair_order_1, _rfair_order_2, …, so that several windows agree even under random().
--
-- SELECT _rfair_order_sql('date desc') AS sql;
--
--   sql
--   _rfair_order_1 desc NULLS LAST
CREATE OR REPLACE MACRO _rfair_order_sql(order_by) AS
coalesce(
    list_aggregate(
        list_transform(
            _rfair_order_terms(order_by),
            lambda term, number: CASE
                -- In a window, 3 does not mean the third column, and ranks nothing.
                WHEN regexp_full_match(term['key'], '\(\s*(\d*|''[^'']*'')\s*\)')
                    THEN error(concat(
                        'order_by has the constant ', term['key'], ', which ranks nothing. ',
                        'Name a column, without single quotes.'
                    ))
                ELSE concat(
                    '_rfair_order_', number,
                    CASE WHEN NOT regexp_matches(term['direction'], '(?i)asc|desc') THEN ' ASC' END,
                    term['direction'],
                    CASE WHEN term['direction'] NOT ILIKE '%nulls%' THEN ' NULLS LAST' END
                )
            END
        ),
        'string_agg', ', '
    ),
    error('order_by is empty. Give ORDER BY text, such as "date DESC".')
);

-- The sample as far as it was labelled, with each review's `guess`, and its `group_name` unless it was left blank.
-- The rows are shuffled, so the first part of them is a sample too, with smaller chances.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_used_labels(label_rows, sample_check, ranked_reviews) AS TABLE
WITH _rfair_label_spellings AS (
    SELECT
        group_by,
        spelling,
        count(*) AS reviews
    FROM query_table(label_rows)
    WHERE spelling IS NOT NULL
    GROUP BY ALL
),

_rfair_named_labels AS (
    SELECT
        * EXCLUDE (group_name),
        nullif(group_name, 'unknown') AS named,
        max(sample_row) FILTER (named IS NOT NULL) OVER (PARTITION BY group_by) AS last_row
    FROM query_table(label_rows)
    LEFT JOIN _rfair_group_names('_rfair_label_spellings') USING (group_by, spelling)
    WHERE (SELECT verified.is_valid FROM query_table(sample_check) AS verified)
),

_rfair_guesses AS (
    SELECT
        review_key,
        min(coalesce(CASE WHEN regexp_matches(typeof(guess), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((guess)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (guess)::VARCHAR END, 'unknown')) AS guess
    FROM query_table(ranked_reviews)
    SEMI JOIN query_table(label_rows) USING (review_key)
    GROUP BY review_key
)

SELECT
    group_by,
    review_key,
    named AS group_name,
    guess,
    chance * last_row / sample_size AS chance
FROM _rfair_named_labels
INNER JOIN _rfair_guesses USING (review_key)
WHERE CASE
    WHEN last_row IS NULL
        THEN error(concat('No review has a label in ', group_by, '. Fill in the sample from the top.'))
    ELSE sample_row <= last_row
END
QUALIFY CASE WHEN count(*) OVER (PARTITION BY group_by) < last_row THEN error(concat('The labels reach sample_row ', last_row::BIGINT, ', and some row before it is missing. ' || 'Put it back. A review that cannot be judged keeps its row, with a blank label.')) ELSE TRUE END;

-- The rows of _rfair_levels_of for each of `attributes`. Raises if they make too many subgroups to search.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_levels(ranked_reviews, validated, attributes, depth) AS TABLE
WITH _rfair_every_level AS MATERIALIZED (
    SELECT * FROM query(concat(
        'FROM (',
        coalesce(
            list_aggregate(list_transform(attributes, lambda each, number: format(
        $$FROM _rfair_levels_of('{}', {}, '{}', '{}')$$,
        ranked_reviews, number, replace(each['name'], chr(39), repeat(chr(39), 2)),
        replace(regexp_replace(each['expression'], '^\(([\w.]*"[^"]+")\)$', '\1'), chr(39), repeat(chr(39), 2))
    )), 'string_agg', ' UNION ALL '),
            error('attributes is required: a column or an expression, or a list of them.')
        ),
        ')',
        ' WHERE (SELECT verified.is_valid FROM ' || validated || ' AS verified)'
    ))
),

_rfair_level_counts AS (
    SELECT count(*) AS n FROM _rfair_every_level
    GROUP BY attribute_number
),

_rfair_possible AS (
    SELECT sum(n) + (depth >= 2)::INTEGER * ((sum(n)) ** 2 - sum(n ** 2)) / 2
    + (depth >= 3)::INTEGER * ((sum(n)) ** 3 - 3 * sum(n) * sum(n ** 2) + 2 * sum(n ** 3)) / 6 AS subgroups FROM _rfair_level_counts
)

SELECT * FROM _rfair_every_level
WHERE (
    SELECT CASE WHEN subgroups > 100000 THEN error(format(
        'These attributes make {:,} subgroups or more, and the limit is 100,000. '
        || 'Narrow the search: name fewer attributes, lower depth, or merge values with rfair_bin or CASE.',
        (subgroups)::BIGINT
    )) ELSE TRUE END
    FROM _rfair_possible
);

-- Each group's target in each topic: topic, group_name, share. It is that of `target` or else the
-- group's share of the catalog, with `from_catalog`, or of the topic's pool.
CREATE OR REPLACE MACRO _rfair_flat_target_shares(
    topics, ranked, pool_members, catalog, target, from_catalog
) AS TABLE
WITH _rfair_common_shares AS (
    SELECT * FROM _rfair_flat_named_target(ranked, catalog, target)
    UNION ALL
    SELECT
        group_name,
        sum(weight) / nullif(sum(sum(weight)) OVER (), 0) AS share
    FROM query_table(catalog)
    WHERE target IS NULL AND from_catalog
    GROUP BY group_name
)

SELECT
    topic,
    group_name,
    share
FROM query_table(topics)
CROSS JOIN _rfair_common_shares
UNION ALL
SELECT
    topic,
    group_name,
    sum(weight) / nullif(sum(sum(weight)) OVER (PARTITION BY topic), 0) AS share
FROM query_table(pool_members)
WHERE target IS NULL AND NOT from_catalog
GROUP BY topic, group_name;

-- One row, is_valid = true, unless no review has a row in another table: then it raises.
-- It takes the arguments of _rfair_mismatch.
CREATE OR REPLACE MACRO _rfair_require_match(reviews_sql, review_key, side_sql, side_key, role) AS TABLE
SELECT CASE WHEN count(*) > 0 THEN error(concat('No match: ', min(example), '. Check that both come from the same platform, and name the keys with item_id and items_key, or reviewer_id and reviewers_key.')) ELSE TRUE END AS is_valid
FROM _rfair_mismatch(reviews_sql, review_key, side_sql, side_key, role);

-- A subquery of the items' review_count, or of `expression`, as _rfair_key and _rfair_count. It has no rows if there
-- are no items, or they lack the column: a real one comes before the alias. What is no number is passed over.
CREATE OR REPLACE MACRO _rfair_review_counts_sql(scan_sql, key, expression) AS
coalesce(
    '(SELECT _rfair_key, max(_rfair_count) AS _rfair_count FROM (SELECT _rfair_key, NULL AS review_count, '
    || coalesce(_rfair_expression_sql(expression), 'review_count') || ' AS _rfair_written, '
    || $$try_cast(regexp_replace(_rfair_written::VARCHAR, ',(\d{3})', '\1', 'g') AS DOUBLE) AS _rfair_count FROM $$
    || _rfair_keyed_sql(scan_sql, key, 'items', distinct_keys := TRUE)
    || ' AS items) WHERE isfinite(_rfair_count) GROUP BY _rfair_key)',
    '(SELECT NULL::VARCHAR AS _rfair_key, 0e0 AS _rfair_count WHERE false)'
);

-- `rows_sql`, a subquery, made to refuse an option that names a column which is not there,
-- or that has two meanings (_rfair_ambiguity). `order_by` is the whole text of the order.
-- `named` is a list of {option, sql}. `beside` names the other sources whose columns they may read,
-- and `stand_ins` the columns that are added later.
-- DuckDB's own complaint comes when it binds a query, so ours must too: within COLUMNS(), * is the
-- list of the columns' names. error() is barred there, so the message is a name that DuckDB quotes
-- as missing. typeof() leaves nothing of its subquery to run.
CREATE OR REPLACE MACRO _rfair_named_columns_sql(rows_sql, named, beside := [], stand_ins := [], order_by := NULL) AS
concat(
    '(SELECT * FROM ', rows_sql, ' AS _rfair_rows WHERE typeof(EXISTS (SELECT COLUMNS(',
    format($$list_transform([{}]::STRUCT(option VARCHAR, name VARCHAR)[], lambda each: CASE
        WHEN list_contains(list_transform(*, lambda name: lower(name)), lower(each['name'])) THEN list_extract(*, 1)
        ELSE concat(
            each['name'], '", which ', each['option'], ' names, is not there. Did you mean "',
            list_sort(list_transform(
                list_filter(*, lambda name: NOT regexp_full_match(name, '_rfair_.*|(source_row|rowid)([_:]\d)?')),
                lambda name: struct_pack(
                    far := -jaro_winkler_similarity(lower(name), lower(each['name'])), text := name
                )
            ), 'ASC')[1]['text'],
            '"? As it stands, "', each['name']
        )
    END)$$, coalesce(list_aggregate(flatten(list_transform(
        list_filter(
            list_transform(named, lambda each: {'option': each['option'], 'tree': json_serialize_sql('SELECT ' || each['sql'])::VARCHAR}),
            -- These bring names of their own.
            lambda each: NOT regexp_matches(each['tree'], '"class":"(LAMBDA|SUBQUERY)"')
        ),
        lambda each: list_transform(
            list_filter(
                regexp_extract_all(each['tree'], '(?i)"column_names":\[(?:"(?:reviews|reviewers|items)",)?"([^"\\]+)"', 1),
                lambda name: NOT regexp_full_match(name, '(?i)reviews|reviewers|items|main|temp|rowid|user|(_rfair|current|session)_.*|localtime(stamp)?')
                AND NOT list_contains(stand_ins::VARCHAR[], lower(name))
            ),
            lambda name: '(''' || each['option'] || ''', ''' || replace(name, '''', '''''') || ''')'
        )
    )), 'string_agg', ', '), '')),
    ' || ', format($$list_transform(
        list_transform([{}]::STRUCT(option VARCHAR, text VARCHAR)[], lambda given: struct_pack(
            option := given['option'], found := _rfair_ambiguity(given['text'], given['option'] = 'order_by', *, *)
        )),
        lambda given: CASE WHEN given['found'] IS NULL THEN list_extract(*, 1) ELSE concat(
            given['found']['name'], '", in ', given['option'],
            ', is ambiguous: it is also an expression over other columns. ',
            given['found']['advice'], ' As it stands, "', given['found']['name']
        ) END
    )$$, coalesce(list_aggregate(list_transform(
        list_filter(
            list_concat(
                list_transform(
                    list_filter(named, lambda each: each['option'] != 'order_by' AND starts_with(each['sql'], '(')),
                    lambda each: {'option': each['option'], 'text': each['sql'][2:-2]}
                ),
                [{'option': 'order_by', 'text': order_by::VARCHAR}]
            ),
            lambda each: each['text'] IS NOT NULL
        ),
        lambda each: '(''' || each['option'] || ''', ''' || replace(each['text'], '''', '''''') || ''')'
    ), 'string_agg', ', '), '')),
    ' || list_slice(*, 1, 1)) FROM ', rows_sql,
    list_aggregate(list_transform(beside::VARCHAR[], lambda other: ', ' || _rfair_scan_sql(other)), 'string_agg', ''),
    ')) IS NOT NULL)'
);

-- The judgments as query_key, candidate_key, utility, and whether each id is held as text. A row
-- that repeats counts once. It has no rows when `judgments` is NULL.
CREATE OR REPLACE MACRO _rfair_flat_judgments(judgments) AS TABLE
SELECT DISTINCT
    CASE WHEN regexp_matches(typeof(given.query_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((given.query_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (given.query_id)::VARCHAR END AS query_key,
    CASE WHEN regexp_matches(typeof(given.candidate_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((given.candidate_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (given.candidate_id)::VARCHAR END AS candidate_key,
    try_cast(given.utility AS DOUBLE) AS utility,
    typeof(given.query_id) = 'VARCHAR' AS query_is_text,
    typeof(given.candidate_id) = 'VARCHAR' AS candidate_is_text
FROM query(
    CASE
        WHEN judgments IS NULL THEN 'SELECT '''' AS query_id, '''' AS candidate_id, 0 AS utility LIMIT 0'
        ELSE 'SELECT judgments.query_id, judgments.candidate_id, judgments.utility FROM '
        || _rfair_scan_sql(judgments::VARCHAR) || ' AS judgments'
    END
) AS given;

-- A macro's table of reviewers, as _rfair_keyed_sql gives it. With no option for its key, that is
-- adopted as the reviews' is.
CREATE OR REPLACE MACRO _rfair_reviewers_sql(reviewers, key, strict := TRUE, distinct_keys := FALSE) AS
_rfair_keyed_sql(
    CASE
        WHEN key IS NOT NULL THEN _rfair_scan_sql(reviewers::VARCHAR)
        ELSE $$(SELECT *, COLUMNS([coalesce(list_filter(['reviewer_id', 'user_id', 'author_id', 'customer_id', 'author'], lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted))[1], 'reviewer_id')]) AS _rfair_own_id FROM $$ || _rfair_scan_sql(reviewers::VARCHAR) || ')'
    END,
    coalesce(key::VARCHAR, '_rfair_own_id'), 'reviewers', strict := strict, distinct_keys := distinct_keys
);

-- A subquery that reads a macro's source. `with_whole_rows` adds each row as a struct.
CREATE OR REPLACE MACRO _rfair_reviews_sql(source, with_whole_rows := FALSE) AS
concat(
    '(SELECT *',
    CASE WHEN with_whole_rows THEN ', _rfair_source AS _rfair_whole_row' END,
    ' FROM ', _rfair_scan_sql(source), ' AS _rfair_source)'
);

-- The table of rfair_sample: the drawn reviews with an empty `label`. So that the labeller is blind, it leaves out
-- what tells their position, and the columns that `telling` reads, unless they look like the review's own words.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_sample(drawn, source, item_id, review_id, telling) AS TABLE
WITH _rfair_keyed_source AS NOT MATERIALIZED (
    SELECT * FROM query(concat(
        'SELECT *, ', _rfair_review_key_sql(review_id, item_id), ' AS _rfair_key',
        ' FROM (SELECT *, NULL::BOOLEAN AS _rfair_none FROM ', _rfair_scan_sql(source), ') AS reviews'
    ))
),

_rfair_drawn_rows AS (
    SELECT DISTINCT ON (reviews._rfair_key)
        reviews.*,
        chosen AS _rfair_drawn
    FROM _rfair_keyed_source AS reviews
    INNER JOIN query_table(drawn) AS chosen ON reviews._rfair_key = chosen.review_key
    ORDER BY reviews._rfair_key, reviews.source_row
)

SELECT
    _rfair_key AS review_id,
    NULL::VARCHAR AS label,
    COLUMNS(lambda name: NOT regexp_full_match(lower(name), 'review_id|label|chance|sample_(row|size)|_?rfair_.*|(source_row|filename|rowid)([_:]\d+)*|(.*[_ ])?(position|rank|page|index)|tie_(first|last)|exposure')
    AND NOT list_contains(list_filter(
        regexp_extract_all(
            lower(json_serialize_sql('SELECT 1 ORDER BY ' || array_to_string(list_append(telling, 'NULL'), chr(10) || ', '))::VARCHAR),
            '(?i)"column_names":\[(?:"(?:reviews|reviewers|items)",)?"([^"\\]+)"', 1
        ),
        lambda name: NOT regexp_matches(name, '^(review_?)?(text|body|content|comment|title|summary|review)$')
    ), lower(name))),
    _rfair_drawn.chance,
    _rfair_drawn.sample_row,
    _rfair_drawn.sample_size
FROM _rfair_drawn_rows
ORDER BY _rfair_drawn.sample_row;

-- A policy's rows with their types. Raises if it is damaged, or is for another grouping or slicing.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_policy_rows(policy, groupings, slicing) AS TABLE
-- A real column comes before its stand-in. In a CSV file, the label 1.10 must stay text.
WITH _rfair_policy_source AS (
    SELECT * FROM query(
        'SELECT *, NULL AS slice_by, NULL AS slice, NULL AS group_by, NULL AS group_name, NULL AS keep, NULL AS factor, NULL AS cap, NULL AS taper, NULL AS bonus, NULL AS jitter, NULL AS lowest_utility, NULL AS seed, NULL AS draw FROM '
        || regexp_replace(_rfair_scan_sql(policy), 'auto_type_candidates := \[.*?\]', 'all_varchar := true', 'g')
    )
),

_rfair_policy_values AS MATERIALIZED (
    SELECT
        source_row,
            slice_by::VARCHAR AS slice_by,
            slice::VARCHAR AS slice,
            group_by::VARCHAR AS group_by,
            group_name::VARCHAR AS group_name,
            keep::VARCHAR AS keep,
            CASE
                WHEN factor IS NOT NULL THEN coalesce(try_cast(factor AS DOUBLE), 'nan'::DOUBLE)
            END AS factor,
            CASE
                WHEN cap IS NOT NULL THEN coalesce(try_cast(cap AS DOUBLE), 'nan'::DOUBLE)
            END AS cap,
            CASE
                WHEN taper IS NOT NULL THEN coalesce(try_cast(taper AS DOUBLE), 'nan'::DOUBLE)
            END AS taper,
            CASE
                WHEN bonus IS NOT NULL THEN coalesce(try_cast(bonus AS DOUBLE), 'nan'::DOUBLE)
            END AS bonus,
            CASE
                WHEN jitter IS NOT NULL THEN coalesce(try_cast(jitter AS DOUBLE), 'nan'::DOUBLE)
            END AS jitter,
            CASE
                WHEN lowest_utility IS NOT NULL THEN coalesce(try_cast(lowest_utility AS DOUBLE), 'nan'::DOUBLE)
            END AS lowest_utility,
            CASE
                WHEN seed IS NOT NULL THEN coalesce(try_cast(seed AS DOUBLE), 'nan'::DOUBLE)
            END AS seed,
            CASE
                WHEN draw IS NOT NULL THEN coalesce(try_cast(draw AS DOUBLE), 'nan'::DOUBLE)
            END AS draw
    FROM _rfair_policy_source
),

_rfair_policy_damage AS (
    SELECT
        source_row,
        CASE
            WHEN group_by IS NULL THEN 'has no group_by'
            WHEN group_name IS NULL THEN 'has no group_name'
            WHEN (keep IN ('order', 'utility')) IS NOT TRUE THEN 'has no keep of order or utility'
            WHEN (slice IS NULL) != (slice_by IS NULL) THEN 'has only one of slice and slice_by'
                WHEN keep = 'order' AND (isfinite(factor) AND factor >= 1) IS NOT TRUE
                    THEN 'needs a factor that is a number, 1 or more'
                WHEN keep = 'order' AND (isfinite(cap) AND cap >= 0 AND cap = floor(cap)) IS NOT TRUE
                    THEN 'needs a cap that is a whole number, 0 or more'
                WHEN taper IS NOT NULL AND (isfinite(taper) AND taper >= 0) IS NOT TRUE
                    THEN 'needs a taper that is empty, or a position'
                WHEN keep = 'utility' AND (isfinite(bonus) AND TRUE) IS NOT TRUE
                    THEN 'needs a bonus that is a number'
                WHEN keep = 'utility' AND (isfinite(jitter) AND jitter >= 0) IS NOT TRUE
                    THEN 'needs a jitter that is a number, 0 or more'
                WHEN keep = 'utility' AND (isfinite(lowest_utility) AND TRUE) IS NOT TRUE
                    THEN 'needs a lowest_utility that is a number'
                WHEN TRUE AND (isfinite(seed) AND seed >= 0 AND seed = floor(seed)) IS NOT TRUE
                    THEN 'needs a seed that is a whole number, 0 or more'
                WHEN TRUE AND (isfinite(draw) AND draw >= 0 AND draw = floor(draw)) IS NOT TRUE
                    THEN 'needs a draw that is a whole number, 0 or more'
            WHEN row_number() OVER (PARTITION BY slice, group_by, group_name ORDER BY source_row) > 1
                THEN 'repeats the group ' || group_name
            WHEN (slice_by IS DISTINCT FROM first_value(slice_by) OVER all_rows)
                THEN 'has another slice_by than the first row'
                WHEN (keep IS DISTINCT FROM first_value(keep) OVER one_slice)
                    THEN 'has another keep than the other groups'
                WHEN (cap IS DISTINCT FROM first_value(cap) OVER one_slice)
                    THEN 'has another cap than the other groups'
                WHEN (taper IS DISTINCT FROM first_value(taper) OVER one_slice)
                    THEN 'has another taper than the other groups'
                WHEN (jitter IS DISTINCT FROM first_value(jitter) OVER one_slice)
                    THEN 'has another jitter than the other groups'
                WHEN (lowest_utility IS DISTINCT FROM first_value(lowest_utility) OVER one_slice)
                    THEN 'has another lowest_utility than the other groups'
                WHEN (seed IS DISTINCT FROM first_value(seed) OVER one_slice)
                    THEN 'has another seed than the other groups'
                WHEN (draw IS DISTINCT FROM first_value(draw) OVER one_slice)
                    THEN 'has another draw than the other groups'
        END AS fault,
        first_value(group_name) OVER (PARTITION BY group_by, _rfair_folded(group_name) ORDER BY source_row)
            AS first_name
    FROM _rfair_policy_values
    WINDOW all_rows AS (ORDER BY source_row), one_slice AS (PARTITION BY slice ORDER BY source_row)
),

_rfair_policy_check AS (
    SELECT
        CASE
            WHEN count(*) = 0 THEN error('The policy has no rows. Write it again with --policy-output.')
            WHEN count(fault) > 0
                THEN error(concat(
                    'The policy is damaged: row ', min(CASE WHEN fault IS NOT NULL THEN source_row END), ' ',
                    arg_min(fault, source_row), '. Mend it, or write it again with --policy-output.'
                ))
            WHEN bool_or(group_name != first_name)
                THEN error(concat(
                    'The policy has a rule for each of ',
                    min(CASE WHEN group_name != first_name THEN format('"{}" and "{}"', first_name, group_name) END),
                    ', which are spellings of one group. Fit it again, and write it with --policy-output.'
                ))
            WHEN
                list_sort(list(DISTINCT lower(group_by)))
                != list_sort(list_transform(groupings, lambda name: lower(name)))
                THEN error(concat(
                    'The policy is for the grouping ', string_agg(DISTINCT group_by, ' and ' ORDER BY group_by),
                    ', not ', array_to_string(groupings, ' and '), '. Pass that as group_by, or fit a policy to this.'
                ))
            WHEN lower(min(slice_by)) != lower(coalesce(slicing, ''))
                THEN error(concat('The policy differs by ', min(slice_by), '. Pass that as slice_by.'))
            ELSE TRUE
        END AS is_valid
    FROM _rfair_policy_values INNER JOIN _rfair_policy_damage USING (source_row)
)

SELECT policy_values.* EXCLUDE (source_row) REPLACE (seed::BIGINT AS seed, draw::BIGINT AS draw)
FROM _rfair_policy_check AS checked
LEFT JOIN _rfair_policy_values AS policy_values ON TRUE
WHERE checked.is_valid;

-- Two variances of a sum of a·h, in which both factors are centred within lists: the clustered one, with its df,
-- and that if each list is `shuffled`. Both allow for bursts. `influences` has a row per estimate and review:
-- psi, a, h, times, its item_id, snapshot, reviewer, position, tie_first and review_time, its `unevenness`, which is 0
-- where the order cannot matter, and a `side`, whose sign tells the two kinds of review apart.
CREATE OR REPLACE MACRO _rfair_product_variances(influences) AS TABLE
WITH _rfair_list_products AS (
    SELECT
        estimate,
        item_id,
        CASE WHEN sum(times) - 1 > 0 THEN (fsum(times * a * a) * fsum(times * h * h)) / (sum(times) - 1) ELSE 0 END AS shuffled,
        sum(times * unevenness * unevenness) AS unevenness,
        max(side) AS highest,
        min(side) AS lowest
    FROM query_table(influences)
    GROUP BY estimate, item_id, snapshot
),

_rfair_item_products AS (
    SELECT
        estimate,
        sum(shuffled) AS shuffled,
        sum(unevenness) > 1e-24 * sum(sum(unevenness)) OVER (PARTITION BY estimate) AS is_ordered,
        max(highest) > 1e-12 AS has_high,
        min(lowest) < -1e-12 AS has_low
    FROM _rfair_list_products
    GROUP BY estimate, item_id
),

_rfair_products AS MATERIALIZED (
    SELECT
        estimate,
        sum(parts.shuffled) AS shuffled,
        (sum(parts.shuffled) * sum(parts.shuffled) < (10 - 1e-9) * sum(parts.shuffled ** 2)) AS is_concentrated,
        least(count(*) FILTER (is_ordered AND has_high), count(*) FILTER (is_ordered AND has_low)) AS telling_items
    FROM _rfair_item_products AS parts
    GROUP BY estimate
),

_rfair_product_series AS (
    SELECT
        *,
        a AS d,
        h AS g
    FROM query_table(influences)
    WHERE estimate IN (
        SELECT few.estimate FROM _rfair_products AS few
        WHERE few.is_concentrated
    )
),

_rfair_product_lags AS (
    SELECT * FROM _rfair_lagged('_rfair_product_series')
),

_rfair_product_moments AS MATERIALIZED (
    SELECT * FROM _rfair_influence_moments(influences)
    INNER JOIN _rfair_products USING (estimate)
    LEFT JOIN _rfair_design_effects('_rfair_product_lags') USING (estimate)
)

SELECT
    clustered.*,
    coalesce(moments.design_effect, 1) * moments.shuffled AS shuffled
FROM _rfair_clustered('_rfair_product_moments') AS clustered
INNER JOIN _rfair_product_moments AS moments USING (estimate);

-- The sums of `paired_moments`, for each comparison within items. Each group weighs the items in its own way,
-- so a review has a row for each group that its item has on both sides.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_within_moments(like_reviews, compared_items, compared_sides) AS TABLE
WITH _rfair_scaled_items AS (
    SELECT
        half.comparison,
        half.own_estimate,
        own.family,
        own.item_id,
        half.lift,
        half.s,
        half.sign * own.scale / half.expected AS scale
    FROM query_table(compared_items) AS own
    INNER JOIN query_table(compared_sides) AS half USING (side)
    WHERE side < 0
),

_rfair_within_influences AS (
    SELECT
        scaled.comparison AS estimate,
        item_id,
        reviews.reviewer,
        reviews.times,
        (reviews.own_estimate = scaled.own_estimate)::DOUBLE AS g,
        g - scaled.s AS h,
        scaled.scale * (reviews.got - reviews.within_due) AS a,
        scaled.scale * (reviews.got * (g - scaled.lift * scaled.s) - scaled.lift * reviews.within_due * h) AS psi
    FROM query_table(like_reviews) AS reviews
    INNER JOIN _rfair_scaled_items AS scaled USING (family, item_id)
)

SELECT * EXCLUDE (items, pairs_h, pairs) FROM _rfair_influence_moments('_rfair_within_influences');

-- The rows of _rfair_reviewer_power_sums for the groupings that are not among `reviewer_groupings`.
-- Only Python runs this, a grouping at a time, and it skips those.
-- Stage: by reviewer
CREATE OR REPLACE MACRO _rfair_other_reviewer_powers(reviewer_terms, lifts, reviewer_groupings) AS TABLE
SELECT * FROM _rfair_reviewer_power_sums(reviewer_terms, lifts);

-- Each comparison's `effect`, with the widest interval and the largest p-value of the tests that apply.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_difference_tests(
    compared_sides, paired_moments, within_moments, reviewer_pairs, telling_items, compared_bursts,
    snapshot_variances, viewer_variances
) AS TABLE
WITH _rfair_changes AS MATERIALIZED (
    SELECT
        comparison AS estimate,
        sum(sign * lift) AS effect
    FROM query_table(compared_sides)
    GROUP BY comparison
),

_rfair_change_moments AS (
    SELECT * FROM (
        SELECT * FROM query_table(paired_moments)
        UNION ALL BY NAME
        SELECT * FROM query_table(within_moments)
    )
    INNER JOIN query_table(telling_items) USING (estimate)
    LEFT JOIN query_table(reviewer_pairs) USING (estimate)
    LEFT JOIN query_table(compared_bursts) USING (estimate)
),

_rfair_change_variances AS (
    SELECT * FROM _rfair_clustered('_rfair_change_moments')
    UNION ALL
    SELECT * FROM query_table(snapshot_variances)
    UNION ALL
    SELECT * FROM query_table(viewer_variances)
)

SELECT * FROM _rfair_t_test('_rfair_changes', '_rfair_change_variances');

-- The part of each review_lift − 1 that the covariates do not account for, with its test.
-- It is NULL where they determine the group or the order.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_explanation(
    residual_fits, blocks, regression, lifts, cut_lists, cut_offs, alpha, min_effect, min_reviews, is_sliced
) AS TABLE
WITH _rfair_stratum_fits AS (
    SELECT
        lifted.estimate,
        block.stratum IS NULL AS is_rank_cell,
        count(DISTINCT block.own_estimate = lifted.estimate) > 1 AS g_varies,
        min(block.least_x) < max(block.most_x) AS x_varies
    FROM query_table(blocks) AS block
    INNER JOIN query_table(lifts) AS lifted USING (family)
    WHERE block.weight > 0
    GROUP BY GROUPING SETS ((lifted.estimate, block.stratum), (lifted.estimate, block.rank_cell))
),

-- Three rounds leave a remainder even of what the strata determine, so that is looked for as well.
_rfair_fitted_strata AS (
    SELECT
        estimate,
        count(*) FILTER (NOT is_rank_cell) AS strata,
        count(*) FILTER (is_rank_cell) AS rank_cells,
        bool_or(g_varies AND NOT is_rank_cell) AND bool_or(x_varies AND NOT is_rank_cell) AS both_vary
    FROM _rfair_stratum_fits
    GROUP BY estimate
),

_rfair_left_over AS MATERIALIZED (
    SELECT
        lifted.slice,
        lifted.group_by,
        lifted.query,
        lifted.group_name,
        lifted.test,
        lifted.reviews,
        lifted.review_lift,
        estimate,
        CASE
            WHEN
                fitted.both_vary AND lifted.within_lists > 0
                AND fit.rg_rg > 1e-9 * fit.dg_dg AND fit.rx_rx > 1e-12 * fit.dx_dx
                THEN (fit.dg_dg / fit.rg_rg) / nullif(lifted.we, 0)
        END AS scale,
        scale * fit.rx_rg AS effect,
        fitted.strata + CASE WHEN regressed.terms > 0 THEN regressed.terms + fitted.rank_cells ELSE 0 END AS used,
        scale * scale * fit.freedom / greatest(1, fit.freedom - used) AS stretch
    FROM query_table(lifts) AS lifted
    INNER JOIN query_table(residual_fits) AS fit USING (estimate)
    INNER JOIN query_table(regression) AS regressed USING (family)
    LEFT JOIN _rfair_fitted_strata AS fitted USING (estimate)
),

_rfair_left_over_variances AS (
    SELECT
        estimate,
        measured.stretch * greatest(fit.variance, fit.shuffled) AS variance,
        fit.df
    FROM query_table(residual_fits) AS fit
    INNER JOIN _rfair_left_over AS measured USING (estimate)
),

_rfair_left_over_tests AS (
    SELECT
        *,
        effect AS unexplained
    FROM _rfair_t_test('_rfair_left_over', '_rfair_left_over_variances')
),

_rfair_explained AS (
    SELECT
        slice,
        group_by,
        query,
        group_name,
        review_lift,
        unexplained,
        low AS unexplained_low,
        high AS unexplained_high,
        p_value,
        p_adjusted,
        verdict
    FROM _rfair_judged('_rfair_left_over_tests', cut_lists, alpha, min_effect, min_reviews)
)

SELECT COLUMNS(lambda name: (name != 'slice' OR is_sliced))
FROM _rfair_explained
CROSS JOIN query_table(cut_offs)
ORDER BY try_cast(slice AS DOUBLE), slice, group_by, query, group_name;

-- Each lift less 1, its interval and its p-value, by prediction-powered inference (Angelopoulos et al., 2023).
-- A review's membership is predicted from its guess, and the sample's errors, over their chances, correct the sum.
-- `own_variance` would stay if every review were labelled. With k times the labels, the rest of the variance is
-- multiplied by (1 + saturation) / k − saturation.
-- Stage: by estimate
CREATE OR REPLACE MACRO _rfair_powered_tests(label_readings, used_labels, weighted_ranking) AS TABLE
WITH _rfair_read_estimates AS MATERIALIZED (
    SELECT * FROM query_table(label_readings)
    WHERE reviews >= 10
),

_rfair_sampled_surplus AS (
    SELECT
        review_key,
        query,
        sum(got - due) AS surplus
    FROM query_table(weighted_ranking)
    SEMI JOIN query_table(used_labels) USING (review_key)
    GROUP BY review_key, query
),

_rfair_known AS MATERIALIZED (
    SELECT
        asked.estimate,
        used.review_key,
        used.guess,
        used.chance,
        coalesce(
            used.group_name = asked.group_name,
            CASE WHEN asked.reading > 0 THEN (coalesce(own.surplus, 0) > 0) = (asked.reading = 1) END
        )::DOUBLE AS g
    FROM _rfair_read_estimates AS asked
    INNER JOIN query_table(used_labels) AS used USING (group_by)
    LEFT JOIN _rfair_sampled_surplus AS own
        ON used.review_key = own.review_key AND asked.query IS NOT DISTINCT FROM own.query
    WHERE g IS NOT NULL
),

_rfair_predictions AS MATERIALIZED (
    SELECT
        estimate,
        guess,
        sum(sum(g)) OVER one_estimate / sum(count(*)) OVER one_estimate AS mean_g,
        sum(g) + mean_g AS members,
        count(*) + 1 AS labelled
    FROM _rfair_known
    GROUP BY estimate, guess
    WINDOW one_estimate AS (PARTITION BY estimate)
),

-- A review's own label has no part in its prediction.
_rfair_corrections AS MATERIALIZED (
    SELECT
        estimate,
        review_key,
        chance,
        g,
        (members - g) / (labelled - 1) AS predicted,
        predicted + (g - predicted) / chance AS membership,
        avg(g) OVER one_estimate AS share,
        avg((g - predicted) ** 2) OVER one_estimate AS squared_error
    FROM _rfair_known
    INNER JOIN _rfair_predictions USING (estimate, guess)
    WINDOW one_estimate AS (PARTITION BY estimate)
),

_rfair_priors AS (
    SELECT DISTINCT
        estimate,
        query,
        share,
        squared_error
    FROM _rfair_read_estimates
    INNER JOIN _rfair_corrections USING (estimate)
),

_rfair_memberships AS NOT MATERIALIZED (
    SELECT
        asked.estimate,
        reviews.item_id,
        reviews.reviewer,
        reviews.got,
        reviews.due,
        own.g AS known,
        own.chance,
        own.g - own.predicted AS error,
        asked.squared_error,
        coalesce(own.membership, alike.members / alike.labelled, asked.share) AS g
    FROM query_table(weighted_ranking) AS reviews
    INNER JOIN _rfair_priors AS asked ON reviews.query IS NOT DISTINCT FROM asked.query
    LEFT JOIN _rfair_predictions AS alike
        ON asked.estimate = alike.estimate AND alike.guess = coalesce(CASE WHEN regexp_matches(typeof(reviews.guess), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((reviews.guess)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (reviews.guess)::VARCHAR END, 'unknown')
    LEFT JOIN _rfair_corrections AS own ON asked.estimate = own.estimate AND reviews.review_key = own.review_key
),

_rfair_powered_items AS (
    SELECT
        estimate,
        fsum(got * g) AS got_g,
        fsum(due * g) AS due_g,
        fsum(due) AS all_due,
        sum((got - due) ** 2) AS aa,
        sum(squared_error * (1 - chance) * ((got - due) / chance) ** 2) AS from_drawing,
        max(known) AS highest,
        min(known) AS lowest
    FROM _rfair_memberships
    GROUP BY estimate, item_id
),

_rfair_ordered_items AS (
    SELECT
        *,
        aa > 1e-24 * sum(aa) OVER (PARTITION BY estimate) AS is_ordered
    FROM _rfair_powered_items
),

_rfair_powered_lifts AS MATERIALIZED (
    SELECT
        estimate,
        CASE WHEN fsum(due_g) > 0 THEN fsum(due_g) END AS expected,
        fsum(got_g) / expected - 1 AS effect,
        expected / fsum(all_due) AS s,
        s * (1 - s) * sum(aa) / expected ** 2 AS blind_floor,
        blind_floor + coalesce(sum(from_drawing), 0) / expected ** 2 AS blind_variance,
        least(
            count(*) FILTER (is_ordered AND highest = 1), count(*) FILTER (is_ordered AND lowest = 0)
        ) AS telling_items,
        NULL::DOUBLE AS design_effect
    FROM _rfair_ordered_items
    GROUP BY estimate
),

_rfair_powered_terms AS NOT MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        1 AS times,
        chance,
        (got - (1 + effect) * due) * error / expected AS slip,
        (got - due) / expected AS a,
        g - s AS h,
        (got * (g - (1 + effect) * s) - (1 + effect) * due * h) / expected AS psi
    FROM _rfair_memberships
    INNER JOIN _rfair_powered_lifts USING (estimate)
),

_rfair_powered_moments AS (
    SELECT * FROM _rfair_influence_moments('_rfair_powered_terms')
    INNER JOIN _rfair_powered_lifts USING (estimate)
),

_rfair_slips AS (
    SELECT
        estimate,
        sum(slip * slip * (1 - chance) / chance ** 2) AS from_drawing,
        CASE WHEN from_drawing > 0 THEN (sum(slip * slip / chance)) / (from_drawing) ELSE 0 END AS saturation
    FROM _rfair_powered_terms
    WHERE chance IS NOT NULL
    GROUP BY estimate
),

_rfair_powered_variances AS MATERIALIZED (
    SELECT
        estimate,
        greatest(clustered.variance, lifted.blind_variance) AS variance,
        clustered.df,
        greatest(lifted.blind_floor, clustered.variance - slips.from_drawing) AS own_variance,
        slips.saturation
    FROM _rfair_clustered('_rfair_powered_moments') AS clustered
    INNER JOIN _rfair_powered_lifts AS lifted USING (estimate)
    INNER JOIN _rfair_slips AS slips USING (estimate)
)

SELECT * FROM _rfair_t_test('_rfair_powered_lifts', '_rfair_powered_variances')
INNER JOIN _rfair_powered_variances USING (estimate);

-- The item-level measures, and the sums that the summary needs, for every group of every list.
-- `wre_macro` names the macro that computes WRE. A group that top_k hides keeps its row, with
-- reviews = 0.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_item_rows(
    exposed_reviews, positions, slices, attention, top_k, with_wre, wre_macro
) AS TABLE
WITH _rfair_cells AS (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        count(*) AS written,
        count(CASE WHEN shown THEN 1 END) AS reviews,
        count(CASE WHEN shown THEN by_position END) AS positioned,
        sum(by_position) AS by_position,
        sum(exposure) AS exposure,
        sum(exposure * exposure) AS exposure_squared,
        favg(CASE WHEN shown THEN utility END) AS mean_utility
    FROM query_table(exposed_reviews)
    GROUP BY group_by, item_id, snapshot, group_name
    HAVING     CASE WHEN starts_with(group_name, 'not labelled past position ') AND bool_or(shown) THEN error(concat('The group ', group_by, ' has labels for the first ', group_name[28:], ' reviews of each item only. Lifts and flat metrics count every review: infer it again without top_k (--infer-top-k). For the item and query levels, pass top_k := ', group_name[28:], '.')) ELSE TRUE END
),

_rfair_scored AS NOT MATERIALIZED (
    SELECT * REPLACE (by_position AS exposure) FROM query_table(exposed_reviews)
    -- A plain `shown` would make the join in `exposed_reviews` an inner one.
    WHERE shown IS NOT FALSE AND utility IS NOT NULL AND position IS NOT NULL
),

_rfair_cell_wre AS (
    SELECT * FROM query(CASE
        WHEN with_wre THEN 'FROM ' || wre_macro || '(''_rfair_scored'')'
        ELSE 'SELECT *, NULL::DOUBLE AS wre FROM _rfair_scored LIMIT 0'
    END)
)

SELECT
    lists.* EXCLUDE (item_id, snapshot),
    cells.* EXCLUDE (positioned, by_position, mean_utility),
    (cells.by_position) / nullif(cells.positioned, 0) AS exp_avg,
    (cells.by_position) / nullif(top_of_list.best_exposure, 0) AS exp_ratio,
    CASE WHEN cells.mean_utility > 0 THEN exp_ratio / cells.mean_utility END AS treat_ratio,
    inversions.wre
FROM _rfair_cells AS cells
LEFT JOIN _rfair_review_attention(positions, attention, top_k) AS top_of_list
    ON cells.positioned = top_of_list.position
LEFT JOIN _rfair_cell_wre AS inversions USING (group_by, item_id, snapshot, group_name)
LEFT JOIN query_table(slices) AS lists USING (item_id, snapshot);

-- The ranked reviews with their attention. `by_position` is that of the position alone, which the
-- paper's measures keep to. `exposure` is what the lifts count: observed, shared in a tie, or the same.
-- `cuts_observed` says that top_k was given, and is no default that observed exposure may ignore.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_exposed_ranking(
    ranked_reviews, positions, tied, traffic, attention, top_k, cuts_observed
) AS TABLE
-- In the join, the model could read the reviews' columns.
WITH _rfair_position_curve AS (
    SELECT * FROM _rfair_review_attention(positions, attention, top_k)
),

-- On Spark, each task has found its own.
_rfair_each_tie AS (
    SELECT DISTINCT ON (tie_first, tie_last) * FROM query_table(tied)
)

SELECT
    reviews.*,
    curve.shown,
    CASE WHEN reviews.position IS NOT NULL THEN curve.exposure END AS by_position,
    coalesce(reviews.observed / coalesce(visits.observed, 1), sharing.exposure, curve.exposure) AS exposure
FROM query_table(ranked_reviews) AS reviews
-- Each has a match. After an inner join, the planner would take the reviews for as few as the positions.
LEFT JOIN _rfair_position_curve AS curve ON coalesce(reviews.position, 1) = curve.position
LEFT JOIN _rfair_each_tie AS sharing ON reviews.tie_first = sharing.tie_first AND reviews.tie_last = sharing.tie_last
LEFT JOIN query_table(traffic) AS visits ON reviews.item_id = visits.item_id AND reviews.snapshot = visits.snapshot
WHERE CASE WHEN cuts_observed AND reviews.observed IS NOT NULL THEN error('top_k cuts modelled attention, and exposure is what readers really saw. Leave top_k out.') ELSE TRUE END;

-- The attention that the reviews of each tie share: tie_first, tie_last, exposure.
-- Without `shares_ties`, each keeps that of its own position, and this has no rows.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_tied(ranked_reviews, shares_ties, attention, top_k) AS TABLE
SELECT * FROM _rfair_shared_attention(ranked_reviews, attention, top_k, 'attention', 'top_k')
WHERE shares_ties;

-- The rows of _rfair_reviewer_power_sums, where `reviewer_groupings` read the reviewers alone. One pass
-- over the reviews then serves them all. The last two arguments are those of _rfair_by_reviewer_sql.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_shared_reviewer_powers(
    reviewer_totals, other_reviewer_powers, lifts, units, group_names,
    reviewer_groupings, reviewers_sql, reviewer_groups
) AS TABLE
WITH _rfair_labelled_totals AS NOT MATERIALIZED (
    SELECT * FROM query(_rfair_by_reviewer_sql(reviewer_totals, reviewers_sql, reviewer_groups))
),

_rfair_estimates AS (
    SELECT
        group_by,
        group_name,
        estimate,
        exposure_lift,
        dense_rank() OVER (PARTITION BY group_by ORDER BY slice, query)::INTEGER AS context
    FROM query_table(lifts)
),

_rfair_copies AS (
    SELECT
        estimate,
        reviewer,
        sum(reviews - share) AS copies
    FROM query_table(units)
    GROUP BY estimate, reviewer
),

_rfair_members AS (
    SELECT
        estimate,
        1 AS times,
        totals.got - lifted.exposure_lift * totals.due AS own,
        totals.got - totals.due AS a,
        totals.reviews,
        totals.reviews - coalesce(repeated.copies, 0) AS shares,
        a AS all_a,
        totals.reviews AS all_reviews,
        shares AS all_shares
    FROM _rfair_grouped_reviews('_rfair_labelled_totals', group_names, NULL, reviewer_groupings) AS totals
    INNER JOIN _rfair_estimates AS lifted USING (group_by, context, group_name)
    LEFT JOIN _rfair_copies AS repeated USING (estimate, reviewer)
)

SELECT * FROM _rfair_member_powers('_rfair_members', lifts)
UNION ALL
SELECT * FROM query_table(other_reviewer_powers);

-- The keys of order_by that are text, yet mostly look like numbers or dates: name, example, fix.
-- Those that sort as their values do, such as 2024-03 from strftime, pass.
CREATE OR REPLACE MACRO _rfair_text_orders(ordered, order_by, role) AS TABLE
WITH _rfair_sampled AS (
    SELECT
        * EXCLUDE (sample),
        trim(unnest(sample)) AS value
    FROM query(_rfair_text_keys_sql(ordered, order_by, role))
),

_rfair_seen AS (
    SELECT
        *,
        regexp_full_match(value, '(?i)[-+−$€£]?\s*[.,]?\d[\d.,\x27 ]*(e[-+]?\d+)?\s*[kmb]?[%€+]?|\[\s*-?\d.*|(.* )?\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ t,].*)?|\d{1,4}[-/]\d\d?|\d\d?[-/]\d{4}|\d\d?:\d\d(\D.*)?|(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\.?|[qh]\d\W+\d{4}|(.* )?(\d\d?\w*[-/ ])?(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\.?[-/ ,]+\d.*|(.* )?\d\d?\.? (de )?[^\d ]+ (de )?\d{4}(\D.*)?|\d{4} ?[年년].*|.+( ago| fa| geleden| sedan| temu| önce| назад|前| 전)|(hace|há|il y a|vor) .+') AS is_numeric,
        regexp_full_match(value, '(\D*[^\w-])?\d[\d.,]*\D*') AS is_worded,
        regexp_replace(value, '\d', '9', 'g') AS shape,
        regexp_replace(lower(value), '[\d.,]+|s\b', '', 'g') AS words,
        regexp_extract(value, '\d[\d.,]*') AS digits
    FROM _rfair_sampled
    WHERE value IS NOT NULL
),

_rfair_text_keys AS (
    SELECT
        name,
        avg(is_numeric::INT) >= 0.5 AS has_numbers,
        bool_and(is_even) AND count(DISTINCT shape) FILTER (WHERE is_numeric) = 1
        AND bool_and(
            NOT is_numeric OR regexp_full_match(shape, '9+|99(:99){1,2}')
            OR (NOT is_column AND regexp_full_match(shape, '9+(\.9+)?|(9999([-/]99){1,2})?[ T]?(99(:99){1,2}(\.9+)?Z?)?'))
        )
        -- A column of digits has reason to be text only if it holds codes or times of day.
        AND bool_or(NOT is_column OR NOT is_numeric OR regexp_matches(value, '^0\d|^\d{19}|:')) AS sorts_rightly,
        avg(is_worded::INT) >= 0.5 AND count(DISTINCT words) FILTER (WHERE is_worded) <= 30
        AND NOT regexp_matches(name, '(?i)(name|title|label|address|sku|id)\W*$') AS has_worded_figures,
        count(DISTINCT length(digits)) FILTER (WHERE is_worded) > 1
        OR count(DISTINCT words) FILTER (WHERE regexp_full_match(value, '\d+ \D+|\D+ (19|20)\d\d')) > 1 AS is_uneven
    FROM _rfair_seen
    GROUP BY name
),

_rfair_misleading AS (
    SELECT
        name,
        value,
        words,
        is_numeric,
        is_numeric OR is_worded AS is_read,
        CASE WHEN bool_or(has_gaps OR NOT is_read) OVER (PARTITION BY name) THEN 'try_' END AS caution
    FROM _rfair_seen
    INNER JOIN _rfair_text_keys USING (name)
    WHERE CASE WHEN has_numbers THEN NOT sorts_rightly ELSE has_worded_figures AND is_uneven END
),

-- A fix is offered only if it reads the whole sample, and no rival format does.
_rfair_readable AS (
    SELECT
        name,
        min(value) AS example,
        min(caution) AS caution,
        CASE
                WHEN bool_and(try_cast(value AS DOUBLE) IS NOT NULL AND NOT regexp_matches(value, '^\d\d?[-/]'))
                    THEN 'DOUBLE'
                WHEN bool_and(try_cast(value AS TIMESTAMP) IS NOT NULL AND NOT regexp_matches(value, '^\d\d?[-/]'))
                    THEN 'TIMESTAMP'
                WHEN bool_and(try_cast(value AS DOUBLE[]) IS NOT NULL AND NOT regexp_matches(value, '^\d\d?[-/]'))
                    THEN 'DOUBLE[]'
        END AS castable_to,
        list_distinct([
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%m/%d/%Y')), 0) > 1000) THEN '%m/%d/%Y'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%d/%m/%Y')), 0) > 1000) THEN '%d/%m/%Y'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%d.%m.%Y')), 0) > 1000) THEN '%d.%m.%Y'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%m/%d/%Y %H:%M')), 0) > 1000) THEN '%m/%d/%Y %H:%M'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%d/%m/%Y %H:%M')), 0) > 1000) THEN '%d/%m/%Y %H:%M'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%b %d, %Y')), 0) > 1000) THEN '%b %d, %Y'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%B %d, %Y')), 0) > 1000) THEN '%B %d, %Y'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%d %b %Y')), 0) > 1000) THEN '%d %b %Y'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%d %B %Y')), 0) > 1000) THEN '%d %B %Y'
                END,
                CASE
                    WHEN bool_and(coalesce(year(try_strptime(value, '%B %Y')), 0) > 1000) THEN '%B %Y'
                END,
            NULL
        ]) AS formats,
        count(DISTINCT words) = 1 AND bool_and(regexp_full_match(value, '[^\d.,-]*(\d+|\d{1,3}(,\d{3})+)(\.\d\d?)?([^\w.,][^\d.,]*)?'))
        AND NOT bool_or(is_numeric AND contains(value, ' ')) AS holds_one_number
    FROM _rfair_misleading
    WHERE is_read
    GROUP BY name
)

SELECT
    regexp_replace(name, '(?s)^\(\s*(.*?)\s*\)$', '\1') AS name,
    example,
    coalesce('Order by ' || CASE
        WHEN castable_to IS NOT NULL THEN concat(caution, 'cast(', name, ' AS ', castable_to, ')')
        WHEN len(formats) = 1 THEN concat(caution, 'strptime(', name, ', ''', formats[1], ''')')
        WHEN holds_one_number
            THEN concat(caution, 'cast(regexp_extract(replace(', name, ', '','', ''''), ''[0-9.]+'') AS DOUBLE)')
    END, 'Convert it to a number or a date') AS fix
FROM _rfair_readable;

-- SQL for when a review was written, from which the tests learn whether lists are in order of time.
-- It is the order's first key if that is a time, and else the source's rfair_time or date.
CREATE OR REPLACE MACRO _rfair_time_sql(order_by) AS
concat(
    CASE WHEN order_by IS NULL THEN 'CASE WHEN false THEN NULL' ELSE concat(
        $$CASE WHEN typeof(_rfair_order_1) SIMILAR TO 'DATE|TIME[A-Z_ ]*' THEN $$, _rfair_key_time_sql(NULL, 'DATE')
    ) END,
    ' ELSE coalesce(', _rfair_key_time_sql(order_by, NULL) || ', ',
    $$CASE WHEN typeof(rfair_time) = 'DOUBLE' THEN try_cast(rfair_time AS DOUBLE) $$,
    $$ELSE CASE
        WHEN typeof("date") = 'TIME' THEN epoch(try_cast("date" AS TIME))
        WHEN typeof("date") SIMILAR TO 'DATE|TIMESTAMP[A-Z_ ]*|VARCHAR' THEN epoch(try_cast("date" AS TIMESTAMP))
        ELSE try_cast("date" AS DOUBLE)
    END END$$,
    ') END'
);

-- The query that ranks items. rfair_rank_items runs it, and the façade stores it as a view.
-- It returns the items' columns, with _rfair_query, _rfair_item, _rfair_key_faults,
-- and the columns of _rfair_sorted_sql.
CREATE OR REPLACE MACRO _rfair_item_order_sql(scan_sql, item_id, order_by, filter_by, name, near, ties := 'share') AS
concat(
    'SELECT *, ''', replace(coalesce(name, order_by), '''', ''''''), ''' AS _rfair_query, ',
    _rfair_expression_sql(item_id), ' AS _rfair_item, ',
    '''', replace(order_by, '''', ''''''), ''' AS _rfair_order, ',
    _rfair_key_faults_sql(order_by), ' AS _rfair_key_faults FROM (',
    _rfair_sorted_sql(concat(
        'SELECT *', list_aggregate(list_transform(_rfair_order_terms(order_by), lambda each, number: concat(', ', each['key'], ' AS _rfair_order_', number)), 'string_agg', ''),
        ' FROM (SELECT ', CASE
        WHEN near IS NULL THEN ''
        WHEN
            len(near::DOUBLE[]) = 2
            AND abs((near::DOUBLE[])[1]) <= 90 AND abs((near::DOUBLE[])[2]) <= 180
            THEN concat(
                'rfair_distance_km(latitude, longitude, ',
                (near::DOUBLE[])[1], ', ', (near::DOUBLE[])[2], ') AS distance, '
            )
        ELSE error('near takes a latitude and a longitude, in degrees, in that order.')
    END, '* FROM ', _rfair_keyed_sql(scan_sql, item_id, 'items'), ') AS items',
        $$ WHERE CASE WHEN _rfair_key IS NULL THEN error(concat('NULL item id: ', 'row ', source_row, ' of the items', '. Fill in the id, or make one list of such rows with an item_id (--item-id) like coalesce(item::VARCHAR, ''unknown'').')) ELSE $$,
        _rfair_expression_sql(coalesce(filter_by, 'true')), ' END'
    ), _rfair_order_sql(order_by), NULL, ties, TRUE), ') AS items',
    $$ QUALIFY CASE
        WHEN _rfair_key_faults >= 65536 THEN error(concat(
            'NaN order key: a key of ', _rfair_order, ' is NaN for item ', _rfair_item, '. NaN, as from 0 / 0, would rank above every number. ',
            'To rank such items last, use nullif, as in votes / nullif(total, 0).'
        ))
        WHEN count(*) OVER () > 1 AND bit_and(_rfair_key_faults) OVER () > 0 THEN error(concat(
            'NULL order key: a key of ', _rfair_order, ' is NULL or empty for every item. It ranks nothing. Check the column, and any format or pattern that reads it, or leave the key out.'
        ))
        ELSE true
    END$$
);

-- The query that joins, groups and ranks reviews. The macros run it, and the façade stores it as
-- a view, so it names no private macro. It returns the columns of the reviews, and:
--   _rfair_item, _rfair_position, _rfair_utility, _rfair_group_1, _rfair_group_2, …
--   _rfair_snapshot        which of its item's lists a review is in; false if there is only one
--   _rfair_observed        the attention that it was observed to get, or NULL
--   _rfair_person          its reviewer or, as snapshots repeat a review, whatever else ties it together
--   _rfair_author          a hash of that, or a negative number of its own if it has none
--   _rfair_tie_first, _rfair_tie_last  with `with_ties`, the positions that it shares, or NULL
--   _rfair_copies          how many more rows of the source hold the same review
--   _rfair_unmatched       whether the reviewers lack this review's author
--   _rfair_carried_<name>  for each {name, sql} of `carried`
--   _rfair_key_faults      see _rfair_key_faults_sql
-- Groups see the three tables side by side. The other expressions see one flat row in which the
-- review's columns come first. `reviewers_sql` and `items_sql` come from _rfair_keyed_sql.
-- `only_items` names a table of the item_key to rank. A window in an expression still sees them all.
-- `codes` names a table with a number, `item`, for each item_id. _rfair_item is then that number.
-- With `adopts`, the source's own columns stand in for options: see _rfair_identified_sql, and
-- rfair_snapshot and rfair_exposure. Where the reviews are one part of many, `settled` names a table of what
-- all parts showed: the columns of _rfair_recorded_sql, and each `crowd` of _rfair_counted_once_sql.
-- `up_to` names one of the query's CTEs, whose rows it then gives instead.








CREATE OR REPLACE MACRO _rfair_ranking_sql(
    reviews_sql, group_by, carried, item_id := NULL, reviewer_id := NULL, order_by := NULL, utility := NULL,
    reviewers_sql := NULL, items_sql := NULL, only_items := NULL, codes := NULL, settled := NULL,
    position_column := NULL, review_id := NULL, snapshot := NULL, exposure := NULL, ties := 'share',
    with_ties := FALSE, keep_repeats := FALSE, dedupe := FALSE, adopts := TRUE, is_adopted := FALSE,
    up_to := NULL
) AS
list_transform([{
        'labelled': {
        'opening': concat(
            'SELECT *',
                list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: format($$, coalesce(CASE WHEN regexp_matches(typeof(_rfair_value_{0}), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((_rfair_value_{0})::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (_rfair_value_{0})::VARCHAR END, 'unknown') AS _rfair_group_{0}$$, number)), 'string_agg', ''),
            list_aggregate(list_transform(_rfair_order_terms(coalesce(order_by, _rfair_expression_sql(coalesce(position_column, 'position')) || '::DOUBLE')), lambda each, number: concat(', ', each['key'], ' AS _rfair_order_', number)), 'string_agg', ''),
            concat(
        ', ', coalesce(_rfair_expression_sql(snapshot), CASE WHEN adopts THEN 'rfair_snapshot' END, 'false'),
        ' AS _rfair_snapshot'
    ),
            ' FROM (SELECT reviews.*',
            CASE
        WHEN reviewers_sql IS NULL THEN ''
        WHEN regexp_matches(
            concat_ws(' ', order_by, position_column, utility, snapshot, exposure, carried::VARCHAR),
            '(?i)\breviewers"?\s*\.'
        )
            THEN ', reviewers AS reviewers, reviewers.*'
        ELSE ', reviewers.*'
    END,
            CASE
        WHEN items_sql IS NULL THEN ''
        WHEN regexp_matches(
            concat_ws(' ', order_by, position_column, utility, snapshot, exposure, carried::VARCHAR),
            '(?i)\bitems"?\s*\.'
        )
            THEN ', items AS items, items.*'
        ELSE ', items.*'
    END,
            list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: concat(', ', each['expression'], ' AS _rfair_value_', number)), 'string_agg', ''),
            ', ', CASE WHEN reviewers_sql IS NULL THEN 'false' ELSE 'reviewers._rfair_key IS NULL' END,
            ' AS _rfair_unmatched FROM '
        ),
        'closing': concat(
            ' AS reviews',
            ' LEFT JOIN ' || reviewers_sql || ' AS reviewers ON reviewers._rfair_key = ' || _rfair_key_sql('reviews._rfair_reviewer'),
            ' LEFT JOIN ' || items_sql || ' AS items ON items._rfair_key = ' || _rfair_key_sql('reviews._rfair_item'),
            ') AS reviews'
        )
    },
        'key': _rfair_recorded_key(order_by),
        'recorded': coalesce(
            _rfair_expression_sql(position_column), '"' || _rfair_recorded_key(order_by) || '"'
        ),
        'order': _rfair_order_sql(coalesce(order_by, _rfair_expression_sql(coalesce(position_column, 'position')) || '::DOUBLE'))
    }], lambda parts: concat(
    _rfair_require_single_values(
        [item_id::VARCHAR, reviewer_id::VARCHAR, review_id::VARCHAR, order_by::VARCHAR, position_column::VARCHAR, utility::VARCHAR, snapshot::VARCHAR, exposure::VARCHAR]
        || list_transform(_rfair_groupings(group_by), lambda each: each['expression'])
        || list_transform(carried::STRUCT(name VARCHAR, sql VARCHAR)[], lambda each: each['sql'])
    ),
    CASE
        WHEN order_by IS NOT NULL AND position_column IS NOT NULL
            THEN error('order_by and position_column both say where a review stands. Give one of them.')
    END,
    'WITH _rfair_identified AS NOT MATERIALIZED (',
    _rfair_identified_sql(reviews_sql, item_id, reviewer_id, review_id, concat(
        CASE
            WHEN order_by IS NULL AND exposure IS NULL THEN ', ''-inf''::DOUBLE AS position'
            WHEN order_by IS NULL THEN ', NULL::DOUBLE AS position'
        END,
        CASE WHEN utility IS NULL THEN ', NULL::DOUBLE AS utility' END,
        CASE WHEN adopts THEN ', false AS rfair_snapshot, NULL::BOOLEAN AS rfair_exposure' END,
        ', NULL::BOOLEAN AS tie_first, NULL::BOOLEAN AS tie_last'
    ), adopts, is_adopted), '), ',
    _rfair_counted_once_sql(
        parts['labelled'], CASE
        WHEN snapshot IS NOT NULL THEN parts['labelled']
        ELSE { 'opening': concat('SELECT *', concat(
        ', ', coalesce(_rfair_expression_sql(snapshot), CASE WHEN adopts THEN 'rfair_snapshot' END, 'false'),
        ' AS _rfair_snapshot'
    ), ' FROM '), 'closing': '' }
    END, len(_rfair_groupings(group_by)), parts['order'],
        is_adopted OR (adopts AND reviewer_id IS NULL), settled, keep_repeats,
        CASE WHEN NOT regexp_matches(concat_ws(' ', group_by::VARCHAR, order_by, utility, exposure, carried::VARCHAR), '(?i)\bover\b') AND parts['recorded'] IS NULL THEN _rfair_key_sql('_rfair_item') || ' IN (SELECT item_key FROM ' || only_items || ')' END
    ),
    ', _rfair_described AS NOT MATERIALIZED (', concat(
        'SELECT *, ', _rfair_key_faults_sql(order_by), ' AS _rfair_key_faults, ',
        CASE
            WHEN snapshot IS NULL THEN '_rfair_reviewer'
            ELSE $$coalesce(
                CASE WHEN regexp_matches(typeof(_rfair_reviewer), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((_rfair_reviewer)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (_rfair_reviewer)::VARCHAR END,
                'review ' || _rfair_review, _rfair_signature || ' on ' || _rfair_item
            )$$
        END, ' AS _rfair_person',
        ', try_cast(' || parts['recorded'] || '::VARCHAR AS DOUBLE) AS _rfair_recorded',
        ' FROM (', parts['labelled']['opening'], '_rfair_once', parts['labelled']['closing'], ') AS reviews'
    ), ')',
    CASE
        WHEN parts['recorded'] IS NOT NULL
            THEN concat(', _rfair_record AS MATERIALIZED (', _rfair_recorded_sql(settled), ')')
    END,
    ', _rfair_chosen AS NOT MATERIALIZED (', concat(
        'SELECT reviews.*',
        CASE WHEN codes IS NOT NULL THEN ' REPLACE (_rfair_codes._rfair_code AS _rfair_item)' END,
        ' FROM (', concat(
        'SELECT *, CASE WHEN _rfair_person IS NULL THEN -1 - (hash(_rfair_item, source_row) >> 1)::BIGINT ELSE ',
        _rfair_author_sql('_rfair_person'), ' END AS _rfair_author, ',
        CASE
            WHEN exposure IS NOT NULL THEN 'coalesce(' || _rfair_expression_sql(exposure) || '::DOUBLE, 0)'
            WHEN adopts
                THEN 'CASE WHEN typeof(rfair_exposure) != ''BOOLEAN'' THEN coalesce(rfair_exposure::DOUBLE, 0) END'
            ELSE 'NULL::DOUBLE'
        END,
        ' AS _rfair_observed, ',
        _rfair_expression_sql(coalesce(utility::VARCHAR, 'utility')), '::DOUBLE AS _rfair_utility',
        list_aggregate(list_transform(carried::STRUCT(name VARCHAR, sql VARCHAR)[], lambda each, number: concat(', ', each['sql'], ' AS _rfair_carried_', each['name'])), 'string_agg', ''),
        ' FROM (FROM _rfair_described AS reviews',
        CASE
            WHEN dedupe THEN ' QUALIFY _rfair_person IS NULL OR 1 = row_number() OVER (PARTITION BY '
            || '_rfair_item' || CASE WHEN snapshot IS NOT NULL OR adopts THEN ', _rfair_snapshot' ELSE '' END || ', _rfair_person ORDER BY ' || parts['order'] || ', source_row ASC)'
        END,
        ') AS reviews'
    ), ') AS reviews',
        ' LEFT JOIN (SELECT item AS _rfair_code, item_id AS _rfair_id FROM ' || codes
        || ') AS _rfair_codes ON _rfair_codes._rfair_id = reviews._rfair_item',
        ' WHERE ' || _rfair_key_sql('_rfair_item') || ' IN (SELECT item_key FROM ' || only_items || ')'
    ), ') ',
    coalesce('FROM ' || up_to, list_transform([{
        'is_given': CASE
            WHEN order_by IS NULL THEN 'true'
            WHEN lower(parts['key']) = 'position' THEN '(SELECT is_recorded FROM _rfair_record)'
            WHEN parts['key'] IS NULL THEN 'false'
            ELSE format(
                $$CASE WHEN (SELECT is_recorded AND has_gaps FROM _rfair_record)
                THEN error(concat('Gaps in the order: ', '{0} skips numbers in item ', (SELECT item FROM _rfair_record), '. If it holds the positions that readers saw, keep the gaps: pass it as position_column (--position-column {0}), and no order_by. To close them, add a second key, such as source_row.')) ELSE false END$$,
                replace(parts['key'], '''', '''''')
            )
        END,
        'given': CASE
            WHEN position_column IS NOT NULL THEN parts['recorded'] || '::DOUBLE + (SELECT shift FROM _rfair_record)'
            WHEN order_by IS NULL THEN 'position::DOUBLE'
            WHEN parts['key'] IS NULL THEN 'NULL'
            ELSE '_rfair_recorded + (SELECT shift FROM _rfair_record)'
        END,
        'has_own_ties': position_column IS NULL AND lower(coalesce(parts['key'], order_by, 'position')) = 'position'
    }], lambda places: concat(
        'SELECT *, CASE WHEN ', places['is_given'], ' THEN ',
        CASE
            WHEN ties = 'source_row' AND places['has_own_ties']
                THEN _rfair_in_row_order_sql('_rfair_item' || CASE WHEN snapshot IS NOT NULL OR adopts THEN ', _rfair_snapshot' ELSE '' END, places['given'])
            WHEN _rfair_tie_break_sql(ties) IS NOT NULL THEN places['given']
        END,
        CASE WHEN order_by IS NOT NULL THEN ' ELSE _rfair_place' END, ' END AS _rfair_position, ',
        CASE
        WHEN NOT with_ties OR ties != 'share' THEN 'NULL'
        ELSE concat(
            'CASE WHEN ', places['is_given'], ' THEN ', CASE WHEN places['has_own_ties'] THEN 'tie_first' ELSE 'NULL' END,
            '::BIGINT', CASE WHEN order_by IS NOT NULL THEN ' ELSE _rfair_first' END, ' END'
        )
    END, '::INTEGER AS _rfair_tie_first', ', ', CASE
        WHEN NOT with_ties OR ties != 'share' THEN 'NULL'
        ELSE concat(
            'CASE WHEN ', places['is_given'], ' THEN ', CASE WHEN places['has_own_ties'] THEN 'tie_last' ELSE 'NULL' END,
            '::BIGINT', CASE WHEN order_by IS NOT NULL THEN ' ELSE _rfair_last' END, ' END'
        )
    END, '::INTEGER AS _rfair_tie_last',
        ' FROM (',
        CASE
            WHEN order_by IS NULL THEN 'FROM _rfair_chosen'
            ELSE _rfair_sorted_sql('FROM _rfair_chosen', parts['order'], '_rfair_item' || CASE WHEN snapshot IS NOT NULL OR adopts THEN ', _rfair_snapshot' ELSE '' END, ties, with_ties)
        END,
        ') AS reviews'
    ))[1])
))[1];

-- For each length, the items that hold so many reviews: length, item_count, and how many of them are
-- `declared` whole. `published` sums the review_count of those that have one, and `held` their reviews.
-- An item with snapshots has the length of its longest list.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_held_sums(lengths, counted_items, counted_key, review_count) AS TABLE
WITH _rfair_longest AS (
    SELECT
        CASE WHEN regexp_matches(typeof(item_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((item_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (item_id)::VARCHAR END AS item_key,
        max(length) AS length,
        max(fetched) AS fetched,
        max(stored_count) AS stored_count,
        bool_and(is_declared) AS is_declared
    FROM query_table(lengths)
    GROUP BY item_id
),

_rfair_counted AS (
    SELECT
        longest.*,
        coalesce(counts._rfair_count, longest.stored_count) AS in_all
    FROM _rfair_longest AS longest
    LEFT JOIN query(
        'FROM ' || _rfair_review_counts_sql(_rfair_scan_sql(counted_items::VARCHAR), counted_key, review_count)
    ) AS counts
        ON longest.item_key = counts._rfair_key
)

SELECT
    fetched AS length,
    count(*)::DOUBLE AS item_count,
    count(CASE WHEN is_declared THEN 1 END)::DOUBLE AS declared,
    coalesce(sum(in_all), 0) AS published,
    sum(CASE WHEN in_all IS NULL THEN 0 ELSE counted.length END)::DOUBLE AS held
FROM _rfair_counted AS counted
GROUP BY fetched;

-- The whole pool as candidate_key, group_name, weight. It has no rows when `candidates` is NULL.
-- The grouping may unnest a list. A candidate whose list is empty is in the group `unknown`.
-- A group has the spelling that most candidates have.
CREATE OR REPLACE MACRO _rfair_flat_candidates(candidates, candidate_id, group_by, membership) AS TABLE
WITH _rfair_spelt AS MATERIALIZED (
    SELECT * FROM query(
        CASE
            WHEN candidates IS NULL
                THEN 'SELECT NULL::VARCHAR AS candidate_key, NULL::VARCHAR AS group_name, 1::DOUBLE AS weight LIMIT 0'
            WHEN typeof(group_by) LIKE '%[]' THEN _rfair_flat_group_sql(group_by)
            ELSE format(
                concat($$WITH _rfair_listed AS (
        SELECT {0} AS _rfair_id, {1} AS _rfair_group, {2}::DOUBLE AS _rfair_weight FROM {3} AS candidates
    )
    SELECT DISTINCT CASE WHEN regexp_matches(typeof(_rfair_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((_rfair_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (_rfair_id)::VARCHAR END AS candidate_key,
        coalesce(CASE WHEN regexp_matches(typeof(_rfair_flat_one_group(_rfair_group)), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((_rfair_flat_one_group(_rfair_group))::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (_rfair_flat_one_group(_rfair_group))::VARCHAR END, 'unknown') AS group_name, _rfair_weight AS weight
    FROM _rfair_listed $$, CASE WHEN group_by::VARCHAR ILIKE '%unnest%' THEN $$UNION SELECT CASE WHEN regexp_matches(typeof({0}), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace(({0})::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE ({0})::VARCHAR END, 'unknown', 1 FROM {3} AS candidates
    ANTI JOIN _rfair_listed ON {0} = _rfair_id$$ END),
                _rfair_expression_sql(coalesce(candidate_id::VARCHAR, 'candidate_id')),
                coalesce(_rfair_groupings(group_by)[1]['expression'], '0'),
                CASE WHEN membership IS NULL THEN '1' ELSE _rfair_expression_sql(membership::VARCHAR) END,
                _rfair_named_columns_sql(
                    _rfair_scan_sql(candidates::VARCHAR),
                    [
                        { 'option': 'candidate_id', 'sql': _rfair_expression_sql(candidate_id::VARCHAR) },
                        { 'option': 'group_by', 'sql': _rfair_groupings(group_by)[1]['expression'] },
                        { 'option': 'membership', 'sql': _rfair_expression_sql(membership::VARCHAR) }
                    ],
                    stand_ins := ['candidates']
                )
            )
        END
    )
),

_rfair_candidate_spellings AS (
    SELECT
        '' AS group_by,
        group_name AS spelling,
        count(*) AS reviews
    FROM _rfair_spelt
    GROUP BY group_name
)

SELECT DISTINCT
    spelt.candidate_key,
    named.group_name,
    spelt.weight
FROM _rfair_spelt AS spelt
INNER JOIN _rfair_group_names('_rfair_candidate_spellings') AS named ON spelt.group_name = named.spelling;

-- The table `labels` under fixed names: review_key, chance, sample_row, sample_size, and for each of `asked` its
-- group_by and `spelling`. The expressions see the column `label` in one spelling for each of its values, by preference
-- one that they use themselves, and with NULL for a blank.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_label_rows(labels, asked) AS TABLE
WITH _rfair_returned AS (
    SELECT * FROM query(concat(
        $$SELECT *, COLUMNS([coalesce(list_filter(['label'], lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted))[1], '_rfair_none')]) AS _rfair_label$$,
        ' FROM (SELECT *, NULL::BOOLEAN AS _rfair_none FROM ', _rfair_named_columns_sql(
        _rfair_scan_sql(labels::VARCHAR),
        list_transform(asked, lambda each: {'option': 'a grouping of the labels', 'sql': each['expression']})
        || list_transform(['review_id', 'chance', 'sample_row', 'sample_size'], lambda name: {'option': 'every sample', 'sql': name})
    ), ')'
    ))
),

_rfair_spelt_labels AS (
    SELECT
        *,
        _rfair_folded(_rfair_label::VARCHAR) AS _rfair_fold,
        count(*) OVER (PARTITION BY _rfair_label) AS _rfair_uses,
        contains(asked::VARCHAR, _rfair_label::VARCHAR) AS _rfair_is_asked
    FROM _rfair_returned
    WHERE review_id IS NOT NULL OR sample_row IS NOT NULL OR _rfair_label IS NOT NULL
),

_rfair_even_labels AS (
    SELECT
        CASE WHEN _rfair_fold != 'unknown' THEN first_value(_rfair_label) OVER (
            PARTITION BY _rfair_fold ORDER BY _rfair_is_asked DESC, _rfair_uses DESC, _rfair_label DESC
        ) END AS label,
        COLUMNS(lambda name: lower(name) != 'label')
    FROM _rfair_spelt_labels
),

_rfair_asked_labels AS (
    SELECT * FROM query(concat(
        $$SELECT CASE WHEN regexp_matches(typeof(review_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((review_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (review_id)::VARCHAR END AS review_key,
try_cast(chance AS DOUBLE) AS chance, try_cast(sample_row AS DOUBLE) AS sample_row, try_cast(sample_size AS DOUBLE) AS sample_size,  [$$,
        list_aggregate(list_transform(asked, lambda each, number: _rfair_key_sql(each['expression'])), 'string_agg', ', '),
        '] AS spellings FROM _rfair_even_labels AS labels'
    ))
)

SELECT
    * EXCLUDE (spellings),
    unnest(asked)['name'] AS group_by,
    unnest(spellings) AS spelling
FROM _rfair_asked_labels;

-- Each query's items with their attention: query, item_id, item_key, position, weight, shown.
-- With `shares_ties`, tied items share their weight. `by_position` is that of the position alone.
-- Items past top_items stay, with weight 0. Without queries, it has no rows.
-- `runs` is how much a query counts: in a pooled log, query_weight or else the column frequency; otherwise 1.
-- Stage: by query
CREATE OR REPLACE MACRO _rfair_query_rows(
    queries, item_attention, top_items, pooled, query_weight, ties, shares_ties
) AS TABLE
WITH _rfair_logged AS (
    SELECT * FROM query(
        'SELECT query::VARCHAR AS query, item_id, ' || CASE
            WHEN ties = 'source_row' THEN _rfair_in_row_order_sql('query', 'position::DOUBLE')
            ELSE 'position::DOUBLE'
        END || ' AS position, ' || CASE
            WHEN ties = 'source_row' THEN 'NULL::BIGINT AS tie_first, NULL::BIGINT AS tie_last'
            ELSE 'tie_first::BIGINT AS tie_first, tie_last::BIGINT AS tie_last'
        END || ', true AS snapshot, 0 AS reviewer, NULL::DOUBLE AS utility, NULL::DOUBLE AS observed, source_row, '
        || CASE
            WHEN queries IS NOT NULL THEN coalesce(
                _rfair_expression_sql(query_weight::VARCHAR),
                CASE WHEN pooled THEN $$COLUMNS([coalesce(list_filter(['frequency'], lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted))[1], '_rfair_one')])$$ ELSE '1' END
            )
            WHEN pooled OR query_weight IS NOT NULL
                THEN error(concat(
                    CASE WHEN pooled THEN 'pooled sums' ELSE 'query_weight weighs' END,
                    ' the queries of a log, and there is none. Give one as queries, or leave the option out.'
                ))
            ELSE '1'
        END || '::DOUBLE AS runs
        FROM (SELECT *, NULL::BOOLEAN AS tie_first, NULL::BOOLEAN AS tie_last, 1 AS _rfair_one FROM ' || coalesce(
            CASE WHEN queries IS NOT NULL THEN _rfair_named_columns_sql(
                _rfair_scan_sql(queries::VARCHAR),
                [
                    { 'option': 'queries', 'sql': 'query, item_id, position' },
                    { 'option': 'query_weight', 'sql': _rfair_expression_sql(query_weight::VARCHAR) }
                ]
            ) END,
            '(SELECT '''' AS query, '''' AS item_id, 1 AS position, 1 AS source_row WHERE false)'
        ) || ')'
    )
),

_rfair_results AS MATERIALIZED (
    SELECT
        results.query,
        results.item_id,
        results.position,
        results.tie_first,
        results.tie_last,
        results.runs,
        CASE WHEN regexp_matches(typeof(results.item_id), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((results.item_id)::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (results.item_id)::VARCHAR END AS item_key
    FROM _rfair_valid_rows('_rfair_logged', role := 'queries') AS results
    WHERE CASE
        WHEN results.query IS NULL THEN error('The queries have a row whose query is NULL. Name every query.')
        WHEN isfinite(results.runs) AND results.runs >= 0 THEN TRUE
        ELSE error(concat(
            coalesce(query_weight::VARCHAR, 'frequency'), ', the query_weight, is ',
            coalesce(results.runs::VARCHAR, 'NULL'), ' for the query ', results.query,
            '. It counts how often a query was run, so make it a finite number, 0 or more, or filter that query out.'
        ))
    END
),

_rfair_query_lists AS (
    SELECT
        query AS item_id,
        TRUE AS snapshot,
        position
    FROM _rfair_results
),

_rfair_query_faults AS (
    SELECT concat('Repeated position: ', 'the query ', item_id, ' has position ', position, ' more than once', CASE WHEN TRUE THEN '. A query holds each position once. Give each search of a log its own name in the query column.' ELSE '. A list holds each position once. Check the id of the list, or rank with order_by. If an item has a list for each date or crawl, name that column as snapshot.' END) AS message
    FROM _rfair_repeated_positions('_rfair_query_lists', TRUE)
    UNION ALL
    SELECT
        concat(
            'The query ', query, ' lists item ', item_key, ' more than once. ',
            'Give each search of a log its own name in the query column.'
        ) AS message
    FROM _rfair_results
    GROUP BY query, item_key
    HAVING count(*) > 1
    UNION ALL
    SELECT
        concat(
            coalesce(query_weight::VARCHAR, 'frequency'), ', the query_weight, varies within the query ', query,
            ', from ', min(runs), ' to ', max(runs), '. Give every row of a query the same query_weight, ',
            'as in max(frequency) OVER (PARTITION BY query), or 1.'
        ) AS message
    FROM _rfair_results
    WHERE query_weight IS NOT NULL OR pooled
    GROUP BY query
    HAVING min(runs) < max(runs)
),

-- In the join, the model could read the log's columns.
_rfair_item_curve AS (
    SELECT * FROM _rfair_attention('_rfair_results', item_attention, top_items, 'item_attention', 'top_items')
),

_rfair_item_ties AS (
    SELECT * FROM _rfair_shared_attention('_rfair_results', item_attention, top_items, 'item_attention', 'top_items')
    WHERE shares_ties
)

SELECT
    results.* REPLACE (
        CASE WHEN pooled THEN results.runs ELSE 1 END AS runs,
        CASE WHEN shares_ties THEN results.tie_first END AS tie_first,
        CASE WHEN shares_ties THEN results.tie_last END AS tie_last
    ),
    coalesce(sharing.exposure, curve.exposure) AS weight,
    curve.exposure AS by_position,
    curve.shown
FROM _rfair_results AS results
INNER JOIN _rfair_item_curve AS curve ON results.position = curve.position
LEFT JOIN _rfair_item_ties AS sharing ON results.tie_first = sharing.tie_first AND results.tie_last = sharing.tie_last
WHERE (SELECT CASE WHEN count(*) > 0 THEN error(min(faults.message)) ELSE TRUE END FROM _rfair_query_faults AS faults);

-- The table `totals` under fixed names: item_key, snapshot_key, total, review_count, value, group_1, group_2, ….
-- snapshot_key is NULL where the totals serve every snapshot. Raises on a total that is no count, or is repeated.
-- The expressions see the totals as they would the reviews and the reviewers, with the items beside them.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_total_rows(
    totals, item_id, snapshot, items, items_key, review_count, group_by, value
) AS TABLE
WITH _rfair_published AS (
    SELECT
        *,
        try_cast(regexp_replace(written_total::VARCHAR, ',(\d{3})', '\1', 'g') AS DOUBLE) AS total,
        count(*) OVER (PARTITION BY item_key, snapshot_key, _rfair_kind) AS copies
    FROM query(CASE WHEN totals IS NULL THEN concat(
        $$SELECT '' AS item_key, '' AS snapshot_key, '' AS _rfair_kind, 0 AS written_total, 0e0 AS review_count$$,
        list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: concat(', '''' AS group_', number)), 'string_agg', ''),
        ', 0e0 AS value LIMIT 0'
    ) ELSE concat(
        CASE WHEN regexp_matches(concat_ws(' ', group_by::VARCHAR, value), '(?i)\)\s*over\b') THEN error(
            'The totals cannot answer a window function, which would see their rows and not the reviews. '
            || 'Write its result as a number, as in stars <= 2.'
        ) END,
        'SELECT * EXCLUDE (_rfair_snapshot), ', _rfair_key_sql('_rfair_snapshot'), ' AS snapshot_key',
            list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: format($$, coalesce(CASE WHEN regexp_matches(typeof(_rfair_value_{0}), '^(DOUBLE|FLOAT|DECIMAL)')
        THEN regexp_replace((_rfair_value_{0})::VARCHAR, '^-(0)\.0$|^-(nan)$|\.0+$', '\1\2') ELSE (_rfair_value_{0})::VARCHAR END, 'unknown') AS group_{0}$$, number)), 'string_agg', ''),
        ' FROM (SELECT reviews._rfair_snapshot, reviews._rfair_kind, reviews.total AS written_total, ',
        _rfair_key_sql('reviews._rfair_item'), ' AS item_key, ',
        $$CASE WHEN typeof(reviews._rfair_count) = 'BOOLEAN' THEN _rfair_counts._rfair_count
            ELSE try_cast(regexp_replace(reviews._rfair_count::VARCHAR, ',(\d{3})', '\1', 'g') AS DOUBLE) END AS review_count, $$,
        coalesce(_rfair_groupings(value)[1]['expression'], 'NULL'), '::DOUBLE AS value',
        list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: concat(', ', each['expression'], ' AS _rfair_value_', number)), 'string_agg', ''),
        ' FROM (SELECT *, ', _rfair_expression_sql(item_id), ' AS _rfair_item, ',
        CASE
        WHEN snapshot IS NOT NULL AND NOT regexp_full_match(_rfair_expression_sql(snapshot), '"[^"'']+"')
            THEN _rfair_expression_sql(snapshot)
        ELSE format(
            $$COLUMNS([coalesce(list_filter(['{}', 'rfair_snapshot'], lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted))[1], '_rfair_none')])$$, lower(trim(coalesce(_rfair_expression_sql(snapshot), ''), '"'))
        )
    END, ' AS _rfair_snapshot, ', CASE
        WHEN review_count IS NULL THEN $$COLUMNS([coalesce(list_filter(['review_count'], lambda wanted: list_contains(list_transform(*, lambda name: lower(name)), wanted))[1], '_rfair_none')])$$
        WHEN items IS NULL THEN _rfair_expression_sql(review_count)
        ELSE '_rfair_none'
    END, ' AS _rfair_count, ',
        $$row(*COLUMNS(lambda name: NOT regexp_full_match(name, '(?i)total|review_count|_rfair_.*|(source_row|filename|rowid)([_:]\d+)*')))::VARCHAR AS _rfair_kind$$,
        CASE WHEN regexp_matches(concat_ws(' ', group_by::VARCHAR, value), '(?i)\breviewers"?\.') THEN ', reviews AS reviewers' END,
        ' FROM (SELECT *, NULL::BOOLEAN AS _rfair_none FROM ', _rfair_named_columns_sql(
        _rfair_scan_sql(totals::VARCHAR),
        list_transform(
        _rfair_groupings(group_by), lambda each: {'option': 'a grouping of the totals', 'sql': each['expression']}
    )
    || list_transform(_rfair_groupings(value), lambda each: {'option': 'the value of the totals', 'sql': each['expression']}) || [
            {'option': 'the key of the totals', 'sql': _rfair_expression_sql(item_id)},
            {'option': 'every table of totals', 'sql': 'total'}
        ],
        beside := [items::VARCHAR]
    ), ') AS reviews) AS reviews',
        ' LEFT JOIN ' || _rfair_keyed_sql(_rfair_scan_sql(items::VARCHAR), coalesce(items_key, item_id), 'items')
        || ' AS items ON items._rfair_key = ' || _rfair_key_sql('reviews._rfair_item'),
        ' LEFT JOIN ', _rfair_review_counts_sql(_rfair_scan_sql(items::VARCHAR), coalesce(items_key, item_id), review_count),
        ' AS _rfair_counts ON _rfair_counts._rfair_key = ', _rfair_key_sql('reviews._rfair_item'), ')'
    ) END)
)

SELECT COLUMNS('^(item_key|snapshot_key|total|review_count|value|group_\d+)$')
FROM _rfair_published AS counted
WHERE CASE
    WHEN counted.item_key IS NULL THEN error('A row of the totals names no item. Fill in its key, or leave it out.')
    WHEN (counted.total >= 0 AND isfinite(counted.total)) IS NOT TRUE
        THEN error(concat(
            'The totals of item ', counted.item_key, ' hold ', coalesce(counted.written_total::VARCHAR, 'no number'),
            '. A total counts reviews, so it is a number, and not negative.'
        ))
    WHEN counted.review_count < 0
        THEN error(concat('The review_count of item ', counted.item_key, ' is negative. It counts written reviews.'))
    WHEN counted.copies > 1
        THEN error(concat(
            'The totals of item ', counted.item_key, ' repeat a kind of review: ', counted._rfair_kind,
            '. Keep one row for each. If they were published at several times, give them the column of the snapshot.'
        ))
    ELSE TRUE
END;

-- The rows of _rfair_mismatch for a macro's reviewers, items and log, where they are given.
-- It reads all the reviews, so a query that narrows them to some with no match is not refused.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_mismatches(
    source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, query_rows
) AS TABLE
SELECT * FROM query(concat(
    'SELECT NULL::VARCHAR AS example WHERE false',
    CASE WHEN reviewers IS NOT NULL THEN concat(
        ' UNION ALL FROM _rfair_mismatch(',
            '''', replace(concat('(', _rfair_identified_sql(_rfair_scan_sql(source), item_id, reviewer_id, NULL, '', TRUE, FALSE), ')')::VARCHAR, '''', ''''''), ''', ',
            '''', replace('_rfair_signature'::VARCHAR, '''', ''''''), ''', ',
            '''', replace(_rfair_reviewers_sql(reviewers, coalesce(reviewers_key, reviewer_id), distinct_keys := TRUE)::VARCHAR, '''', ''''''), ''', ',
            '''', replace('_rfair_key'::VARCHAR, '''', ''''''), ''', ',
        '''reviewers'')'
    ) END,
    CASE WHEN items IS NOT NULL THEN concat(
        ' UNION ALL FROM _rfair_mismatch(',
            '''', replace(_rfair_scan_sql(source)::VARCHAR, '''', ''''''), ''', ',
            '''', replace(item_id::VARCHAR, '''', ''''''), ''', ',
            '''', replace(_rfair_scan_sql(items::VARCHAR)::VARCHAR, '''', ''''''), ''', ',
            '''', replace(coalesce(items_key, item_id)::VARCHAR, '''', ''''''), ''', ',
        '''items'')'
    ) END,
    CASE WHEN queries IS NOT NULL THEN concat(
        ' UNION ALL FROM _rfair_mismatch(',
            '''', replace(_rfair_scan_sql(source)::VARCHAR, '''', ''''''), ''', ',
            '''', replace(item_id::VARCHAR, '''', ''''''), ''', ',
            '''', replace(query_rows::VARCHAR, '''', ''''''), ''', ',
            '''', replace('item_key'::VARCHAR, '''', ''''''), ''', ',
        '''queries'')'
    ) END
));

-- The lists' means and perceived means, averaged by the attention of their items, and a test of the gap.
-- Stage: overall, inlined
CREATE OR REPLACE MACRO _rfair_perception(rated, ratings, weights, cut_offs, value_name, is_sliced) AS TABLE
WITH _rfair_list_shares AS MATERIALIZED (
    SELECT
        dense_rank() OVER (ORDER BY lists.slice, lists.query, means.reading) AS estimate,
        lists.slice,
        lists.query,
        means.*,
        CASE WHEN means.total > 0 THEN lists.weight ELSE 0 END AS w,
        (w) / nullif(sum(w) OVER (PARTITION BY lists.slice, lists.query, means.reading), 0) AS share
    FROM query_table(ratings) AS means
    INNER JOIN query_table(weights) AS lists USING (item_id, snapshot)
    -- A list's weight is the same in every reading.
    WHERE lists.reading = (SELECT min(every.reading) FROM query_table(weights) AS every)
),

_rfair_rating_gaps AS MATERIALIZED (
    SELECT
        estimate,
        slice,
        query,
        reading,
        count(DISTINCT CASE WHEN share > 0 THEN item_id END) AS items,
        fsum(share * mean) AS mean,
        fsum(share * perceived) AS perceived,
        fsum(share * (perceived - mean)) AS effect
    FROM _rfair_list_shares
    GROUP BY estimate, slice, query, reading
),

_rfair_rating_terms AS NOT MATERIALIZED (
    SELECT
        lists.estimate,
        item_id,
        snapshot,
        reviews.reviewer,
        reviews.times,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        lists.share * (CASE WHEN lists.total > 0 THEN (reviews.x) / (lists.total) ELSE 0 END - 1 / lists.reviews) AS a,
        reviews.y - lists.mean AS h,
        a * h - gaps.effect * lists.share / lists.reviews AS psi,
        a AS unevenness,
        h AS side
    FROM query_table(rated) AS reviews
    INNER JOIN _rfair_list_shares AS lists USING (reading, item_id, snapshot)
    INNER JOIN _rfair_rating_gaps AS gaps ON lists.estimate = gaps.estimate
),

_rfair_rating_variances AS (
    SELECT
        estimate,
        unnest([tried.variance, tried.shuffled]) AS variance,
        unnest([tried.df, 1e6]) AS df
    FROM _rfair_product_variances('_rfair_rating_terms') AS tried
),

_rfair_rating_tests AS (
    SELECT
        slice,
        value_name AS value,
        query,
        items,
        mean,
        perceived,
        effect AS gap,
        min(low) OVER readings AS gap_low,
        max(high) OVER readings AS gap_high,
        CASE
        WHEN bool_or(p_value IS NULL) OVER readings THEN NULL
        WHEN bool_or(effect > 0) OVER readings AND bool_or(effect <= 0) OVER readings THEN 1
        ELSE max(p_value) OVER readings
    END AS p_value
    FROM _rfair_t_test('_rfair_rating_gaps', '_rfair_rating_variances')
    WINDOW readings AS (PARTITION BY slice, query)
    QUALIFY reading = 0
)

SELECT COLUMNS(lambda name: (name != 'slice' OR is_sliced))
FROM _rfair_rating_tests
CROSS JOIN query_table(cut_offs)
ORDER BY try_cast(slice AS DOUBLE), slice, query;

-- For each group, the regression of what `effects` leave of attention on what they leave of membership: its sums
-- of products, and its variances. dx and dg are only centred within lists, and rx and rg are the residuals.
-- Stage: by estimate
CREATE OR REPLACE MACRO _rfair_residual_fits(lifts, rank_cells, effects) AS TABLE
WITH _rfair_own_effects AS MATERIALIZED (
    SELECT * FROM query_table(effects)
    SEMI JOIN query_table(lifts) USING (estimate)
),

_rfair_own_slopes AS MATERIALIZED (
    SELECT
        family,
        estimate,
        x_slopes[1] AS x_slopes_1, x_slopes[2] AS x_slopes_2, x_slopes[3] AS x_slopes_3, x_slopes[4] AS x_slopes_4, x_slopes[5] AS x_slopes_5, x_slopes[6] AS x_slopes_6, x_slopes[7] AS x_slopes_7, x_slopes[8] AS x_slopes_8, x_slopes[9] AS x_slopes_9, x_slopes[10] AS x_slopes_10,
        g_slopes[1] AS g_slopes_1, g_slopes[2] AS g_slopes_2, g_slopes[3] AS g_slopes_3, g_slopes[4] AS g_slopes_4, g_slopes[5] AS g_slopes_5, g_slopes[6] AS g_slopes_6, g_slopes[7] AS g_slopes_7, g_slopes[8] AS g_slopes_8, g_slopes[9] AS g_slopes_9, g_slopes[10] AS g_slopes_10
    FROM _rfair_own_effects
    WHERE x_slopes IS NOT NULL
),

_rfair_residuals AS MATERIALIZED (
    SELECT
        fit.estimate,
        reviews.item_id,
        reviews.list AS snapshot,
        reviews.reviewer,
        reviews.is_repeat,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        reviews.w,
        reviews.own_estimate = fit.estimate AS is_member,
        reviews.x - of_list.x_mean AS dx,
            x - of_list.x_effect - of_rank_cell.x_effect - of_stratum.x_effect
            - (coalesce(ln(among_all_1 / (1 - among_all_1)), ln(among_all_2 / (1 - among_all_2)), 0) * fit.x_slopes_1 + CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN
ln(among_all_2 / (1 - among_all_2)) * fit.x_slopes_2 + ln(among_all_1 / (1 - among_all_1)) * ln(among_all_1 / (1 - among_all_1)) * fit.x_slopes_3 + ln(among_all_1 / (1 - among_all_1)) * ln(among_all_2 / (1 - among_all_2)) * fit.x_slopes_4 + ln(among_all_2 / (1 - among_all_2)) * ln(among_all_2 / (1 - among_all_2)) * fit.x_slopes_5 + among_list_1 * fit.x_slopes_6 + among_list_2 * fit.x_slopes_7 + among_list_1 * among_list_1 * fit.x_slopes_8 + among_list_1 * among_list_2 * fit.x_slopes_9 + among_list_2 * among_list_2 * fit.x_slopes_10
    ELSE 0 END) AS rx,
            is_member::DOUBLE - of_list.g_effect - of_rank_cell.g_effect - of_stratum.g_effect
            - (coalesce(ln(among_all_1 / (1 - among_all_1)), ln(among_all_2 / (1 - among_all_2)), 0) * fit.g_slopes_1 + CASE WHEN among_all_1 + among_all_2 IS NOT NULL THEN
ln(among_all_2 / (1 - among_all_2)) * fit.g_slopes_2 + ln(among_all_1 / (1 - among_all_1)) * ln(among_all_1 / (1 - among_all_1)) * fit.g_slopes_3 + ln(among_all_1 / (1 - among_all_1)) * ln(among_all_2 / (1 - among_all_2)) * fit.g_slopes_4 + ln(among_all_2 / (1 - among_all_2)) * ln(among_all_2 / (1 - among_all_2)) * fit.g_slopes_5 + among_list_1 * fit.g_slopes_6 + among_list_2 * fit.g_slopes_7 + among_list_1 * among_list_1 * fit.g_slopes_8 + among_list_1 * among_list_2 * fit.g_slopes_9 + among_list_2 * among_list_2 * fit.g_slopes_10
    ELSE 0 END) AS rg
    FROM query_table(rank_cells) AS reviews
    INNER JOIN _rfair_own_slopes AS fit ON reviews.family = fit.family
        LEFT JOIN _rfair_own_effects AS of_list
            ON fit.estimate = of_list.estimate AND reviews.list = of_list.list
        LEFT JOIN _rfair_own_effects AS of_rank_cell
            ON fit.estimate = of_rank_cell.estimate AND reviews.rank_cell = of_rank_cell.rank_cell
        LEFT JOIN _rfair_own_effects AS of_stratum
            ON fit.estimate = of_stratum.estimate AND reviews.stratum = of_stratum.stratum
),

_rfair_list_fits AS (
    SELECT
        estimate,
        any_value(w) AS w,
        count(*) AS n,
            sum(w * rx * rg) AS rx_rg,
            sum(w * rx * rx) AS rx_rx,
            sum(w * rg * rg) AS rg_rg,
            sum(w * dx * dx) AS dx_dx,
        any_value(w) * count_if(is_member) * (1 - count_if(is_member) / n) AS dg_dg
    FROM _rfair_residuals
    GROUP BY estimate, snapshot
),

_rfair_fits AS MATERIALIZED (
    SELECT
        estimate,
        fsum(COLUMNS('^[rd][xg]_')),
        sum(CASE WHEN w > 0 THEN n - 1 END) AS freedom
    FROM _rfair_list_fits
    GROUP BY estimate
),

_rfair_left_over_terms AS NOT MATERIALIZED (
    SELECT
        reviews.*,
        reviews.w * reviews.dx AS unevenness,
        reviews.is_member::DOUBLE - 0.5 AS side,
        reviews.w * reviews.rx AS a,
        reviews.rg AS h,
        1 AS times,
        a * h - reviews.w * h * h * CASE WHEN fit.rg_rg > 0 THEN (fit.rx_rg) / (fit.rg_rg) ELSE 0 END AS psi
    FROM _rfair_residuals AS reviews
    LEFT JOIN _rfair_fits AS fit USING (estimate)
)

SELECT * FROM _rfair_fits
LEFT JOIN _rfair_product_variances('_rfair_left_over_terms') USING (estimate);

-- What the search needs of each review, so that its levels are looked up once: its combination and its attention x.
-- `list` numbers the rows of `numbered_lists`, as a faster key.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_combined_reviews(
    coded_reviews, numbered_lists, repeats, positions, tied, traffic, attention, top_k, cuts_observed
) AS TABLE
SELECT
    lists.list,
    reviews.reviewer,
    reviews.exposure AS x,
    reviews.combination,
    again.reviewer IS NOT NULL AS is_repeat,
    COLUMNS('^level_\d+$')::SMALLINT
FROM _rfair_exposed_ranking(coded_reviews, positions, tied, traffic, attention, top_k, cuts_observed) AS reviews
LEFT JOIN query_table(numbered_lists) AS lists USING (item_id, snapshot)
LEFT JOIN query_table(repeats) AS again ON reviews.item_id = again.item_id AND reviews.reviewer = again.reviewer;

-- The p-value of each contrast, by the clustered test of `compare`. Its `sign` is 1 on the side of the lead, and −1
-- on that of the rest. Each side has only the lists that hold it.
-- Stage: by estimate
CREATE OR REPLACE MACRO _rfair_contrast_tests(
    contrasts, combinations, combined_reviews, numbered_lists, coded_reviews,
    positions, tied, traffic, attention, top_k, cuts_observed
) AS TABLE
WITH _rfair_side_members AS MATERIALIZED (
    SELECT
        contrast.estimate,
        CASE WHEN list_has_all(every.own_levels, contrast.subgroup) THEN 1 ELSE -1 END AS sign,
        every.combination
    FROM query_table(contrasts) AS contrast
    INNER JOIN query_table(combinations) AS every ON list_has_all(every.own_levels, contrast.wider)
),

-- Otherwise DuckDB would sum every combination first.
_rfair_side_reviews AS MATERIALIZED (
    SELECT
        members.estimate,
        members.sign,
        reviews.list,
        reviews.x
    FROM query_table(combined_reviews) AS reviews
    INNER JOIN _rfair_side_members AS members USING (combination)
),

_rfair_side_cells AS (
    SELECT
        estimate,
        sign,
        list,
        count(*) AS k,
        sum(x) AS o
    FROM _rfair_side_reviews
    GROUP BY ALL
),

_rfair_side_lists AS MATERIALIZED (
    SELECT
        *,
        2 * estimate + (sign > 0)::INTEGER AS side,
        nullif(fsum(k * mean) OVER one_side, 0) AS expected,
        fsum(o) OVER one_side / expected AS lift,
        expected / fsum(t) OVER one_side AS s
    FROM _rfair_side_cells
    INNER JOIN query_table(numbered_lists) USING (list)
    WINDOW one_side AS (PARTITION BY estimate, sign)
),

-- A review's terms are linear in its attention and its side, so a list's two sides can be added beforehand.
_rfair_list_factors AS MATERIALIZED (
    SELECT
        estimate,
        list,
        item,
        mean,
        count(*) AS sides,
        sum(s) AS s,
        sum(sign / expected) AS of_a,
        sum(sign * lift * s / expected) AS of_psi,
        max(sign / expected) FILTER (sign = 1) AS lead_weight,
        max(lift) FILTER (sign = 1) AS lead_lift,
        max(sign / expected) FILTER (sign = -1) AS rest_weight,
        max(lift) FILTER (sign = -1) AS rest_lift
    FROM _rfair_side_lists
    GROUP BY estimate, list, item, mean
),

_rfair_contrast_terms AS NOT MATERIALIZED (
    SELECT
        lists.estimate,
        lists.item AS item_id,
        reviews.reviewer,
        reviews.is_repeat,
        lists.sides,
        ((members.sign IS NOT NULL)::DOUBLE - lists.s) / lists.sides AS h,
        (reviews.x - lists.mean) * lists.of_a AS a,
        (lists.mean - reviews.x) * lists.of_psi + CASE members.sign
            WHEN 1 THEN lists.lead_weight * (reviews.x - lists.lead_lift * lists.mean)
            WHEN -1 THEN lists.rest_weight * (reviews.x - lists.rest_lift * lists.mean)
            ELSE 0
        END AS psi
    FROM query_table(combined_reviews) AS reviews
    INNER JOIN _rfair_list_factors AS lists USING (list)
    LEFT JOIN _rfair_side_members AS members USING (estimate, combination)
),

_rfair_repeated_units AS MATERIALIZED (
    SELECT
        estimate,
        item_id,
        reviewer,
        sum(h * sides) / sum(sides) AS h,
        sum(a) AS a,
        sum(psi) AS psi
    FROM _rfair_contrast_terms
    WHERE is_repeat
    GROUP BY estimate, item_id, reviewer
),

_rfair_contrast_units AS NOT MATERIALIZED (
    SELECT
        *,
        1 AS times
    FROM (
        SELECT * EXCLUDE (is_repeat, sides) FROM _rfair_contrast_terms
        WHERE NOT is_repeat
        UNION ALL BY NAME
        SELECT * FROM _rfair_repeated_units
    ) AS every
),

_rfair_side_items AS (
    SELECT
        side,
        sum(mu2 * CASE WHEN n - 1 > 0 THEN (k * (n - k)) / (n - 1) ELSE 0 END) AS spread
    FROM _rfair_side_lists
    GROUP BY side, item
),

_rfair_few_side_lists AS MATERIALIZED (
    SELECT * FROM _rfair_side_lists
    WHERE k < n AND side IN (
        SELECT parts.side FROM _rfair_side_items AS parts
        GROUP BY parts.side
        HAVING (sum(parts.spread) * sum(parts.spread) < (10 - 1e-9) * sum(parts.spread ** 2))
    )
),

_rfair_side_series AS (
    SELECT
        lists.side AS estimate,
        item_id,
        snapshot,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        reviews.exposure - lists.mean AS d,
        (members.sign IS NOT NULL)::DOUBLE AS g
    FROM _rfair_exposed_ranking(coded_reviews, positions, tied, traffic, attention, top_k, cuts_observed) AS reviews
    INNER JOIN _rfair_few_side_lists AS lists USING (item_id, snapshot)
    LEFT JOIN _rfair_side_members AS members USING (estimate, sign, combination)
),

_rfair_side_lags AS (
    SELECT * FROM _rfair_lagged('_rfair_side_series')
),

_rfair_contrast_bursts AS (
    SELECT
        bursts.estimate // 2 AS estimate,
        max(bursts.design_effect) AS design_effect
    FROM _rfair_design_effects('_rfair_side_lags') AS bursts
    GROUP BY ALL
),

_rfair_contrast_items AS (
    SELECT
        estimate,
        bool_or(mu2 > 0) AND bool_or(k < n) AS is_telling
    FROM _rfair_side_lists
    GROUP BY estimate, item
),

_rfair_contrast_counts AS (
    SELECT
        estimate,
        count_if(is_telling) AS telling_items
    FROM _rfair_contrast_items
    GROUP BY estimate
),

_rfair_contrast_moments AS (
    SELECT * FROM _rfair_unit_moments('_rfair_contrast_units')
    INNER JOIN _rfair_contrast_counts USING (estimate)
    LEFT JOIN _rfair_contrast_bursts USING (estimate)
),

_rfair_contrast_variances AS (
    SELECT * FROM _rfair_clustered('_rfair_contrast_moments')
),

_rfair_contrast_effects AS (
    SELECT
        estimate,
        max(lift) FILTER (sign > 0) - max(lift) FILTER (sign < 0) AS effect
    FROM _rfair_side_lists
    GROUP BY estimate
)

SELECT
    estimate,
    p_value
FROM _rfair_t_test('_rfair_contrast_effects', '_rfair_contrast_variances');

-- The rows of _rfair_lagged for each group whose variance rests on a few items. Mostly there is none.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_lag_sums(
    grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed, cells
) AS TABLE
WITH _rfair_few_cells AS MATERIALIZED (
    SELECT
        estimate,
        group_by,
        item_id,
        snapshot,
        group_name AS member,
        weight,
        mean
    FROM query_table(cells)
    WHERE is_concentrated AND weight > 0 AND written < n
),

_rfair_few_reviews AS MATERIALIZED (
    SELECT * FROM query_table(grouped_reviews)
    SEMI JOIN _rfair_few_cells USING (group_by, item_id, snapshot)
),

_rfair_membership AS (
    SELECT
        cell.estimate,
        item_id,
        snapshot,
        reviews.position,
        reviews.tie_first,
        reviews.review_time,
        cell.weight * (reviews.exposure - cell.mean) AS d,
        (reviews.group_name = cell.member)::DOUBLE AS g
    FROM _rfair_exposed_ranking('_rfair_few_reviews', positions, tied, traffic, attention, top_k, cuts_observed)
        AS reviews
    INNER JOIN _rfair_few_cells AS cell USING (group_by, item_id, snapshot)
)

SELECT * FROM _rfair_lagged('_rfair_membership');

-- A unit is all that a reviewer wrote of one item. Most are one review. These are the others, with a
-- row for each group in them: its sums, and its `share` of the unit.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_units(
    grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed, cells, repeats
) AS TABLE
WITH _rfair_repeated_rows AS MATERIALIZED (
    SELECT * FROM query_table(grouped_reviews)
    SEMI JOIN query_table(repeats) USING (item_id, reviewer)
    -- This filter is far cheaper than the join, and leaves it few rows.
    WHERE reviewer IN (SELECT repeated.reviewer FROM query_table(repeats) AS repeated)
),

_rfair_repeated AS NOT MATERIALIZED (
    SELECT
        group_by,
        item_id,
        snapshot,
        group_name,
        reviewer,
        exposure
    FROM _rfair_exposed_ranking('_rfair_repeated_rows', positions, tied, traffic, attention, top_k, cuts_observed)
)

SELECT
    family,
    estimate,
    item_id,
    reviewer,
    count(*) AS reviews,
    count(*) / sum(count(*)) OVER one_unit AS share,
    sum(sum(a)) OVER one_unit AS all_a,
    -- What taking the unit whole adds to the sums of own·own, own·a and a·a over single reviews.
    sum(own) ** 2 - sum(own * own) AS own_own,
    sum(own) * all_a - sum(own * a) AS own_a,
    sum(a) * all_a - sum(a * a) AS a_a
FROM _rfair_weighted_reviews('_rfair_repeated', cells)
GROUP BY family, estimate, item_id, reviewer
WINDOW one_unit AS (PARTITION BY family, item_id, reviewer);

-- The rows of `grouped_reviews` with their attention, as in _rfair_exposed_ranking.
-- Stage: by item, inlined
CREATE OR REPLACE MACRO _rfair_exposed_reviews(
    grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed
) AS TABLE
SELECT * FROM _rfair_exposed_ranking(grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed);

-- One row, is_valid = true, unless order_by would sort numbers or dates as text: then it raises.
CREATE OR REPLACE MACRO _rfair_require_sortable(ordered, order_by, role := 'reviews') AS TABLE
SELECT CASE WHEN count(*) > 0 THEN error(min(concat('Text order: ', name, ' in the order is text, with values such as ', example, '. ', fix, '. As text, 10 sorts before 9, and April before January. To sort it as text all the same, end the key in ::VARCHAR.'))) ELSE TRUE END AS is_valid
FROM _rfair_text_orders(ordered, order_by, role);

-- The columns that measures need from _rfair_ranking_sql, under fixed names:
-- item_id, snapshot, position, tie_first, tie_last, utility, observed, reviewer, copies, review_time,
-- source_row, group_1, group_2, …, and the name of each of `carried`.
CREATE OR REPLACE MACRO _rfair_narrow_sql(ranking_sql, group_count, carried, order_by := NULL) AS
concat(
    'SELECT _rfair_item AS item_id, _rfair_snapshot AS snapshot, _rfair_position AS position,
        _rfair_tie_first AS tie_first, _rfair_tie_last AS tie_last, _rfair_copies AS copies,
        _rfair_utility AS utility, _rfair_observed AS observed, _rfair_author AS reviewer,
        COLUMNS(''(?i)^(source_row|rfair_snapshot[_:]1)$'')',
    list_aggregate(list_transform(range(group_count), lambda each, number: concat(', _rfair_group_', number, ' AS group_', number)), 'string_agg', ''),
    list_aggregate(list_transform(carried::STRUCT(name VARCHAR, sql VARCHAR)[], lambda each, number: concat(', _rfair_carried_', each['name'], ' AS ', each['name'])), 'string_agg', ''),
    ', _rfair_key_faults AS key_faults, ', _rfair_time_sql(order_by), ' AS review_time',
    -- A real column comes before its stand-in.
    ' FROM (SELECT *, NULL::BOOLEAN AS rfair_time, NULL::BOOLEAN AS "date" FROM (', ranking_sql, ')) AS reviews'
);

-- Each comparison's design effect: the larger of its two sides'.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_compared_bursts(
    grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed, compared_cells, compared_sides
) AS TABLE
WITH _rfair_marked_cells AS (
    SELECT * REPLACE (side AS estimate, TRUE AS is_concentrated) FROM query_table(compared_cells)
    WHERE side IN (
        SELECT half.side FROM query_table(compared_sides) AS half
        WHERE half.is_concentrated
    )
),

_rfair_side_lags AS (
    SELECT * FROM _rfair_lag_sums(
        grouped_reviews, positions, tied, traffic, attention, top_k, cuts_observed, '_rfair_marked_cells'
    )
)

SELECT
    half.comparison AS estimate,
    max(bursts.design_effect) AS design_effect
FROM _rfair_design_effects('_rfair_side_lags') AS bursts
INNER JOIN query_table(compared_sides) AS half ON bursts.estimate = half.side
GROUP BY half.comparison;

-- Stands in for `lag_sums`. The few reviews that it needs are chosen before each gets a row for each lead.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_lags(
    coded_reviews, leads, positions, tied, traffic, attention, top_k, cuts_observed, cells
) AS TABLE
WITH _rfair_concentrated_cells AS (
    SELECT * FROM query_table(cells)
    WHERE is_concentrated
),

_rfair_few_codes AS MATERIALIZED (
    SELECT * FROM query_table(coded_reviews)
    SEMI JOIN _rfair_concentrated_cells USING (item_id, snapshot)
),

_rfair_few_leads AS (
    SELECT * FROM _rfair_lead_reviews('_rfair_few_codes', leads)
)

SELECT * FROM _rfair_lag_sums('_rfair_few_leads', positions, tied, traffic, attention, top_k, cuts_observed, cells);

-- Stands in for `units`. The few reviews that it needs are chosen before each gets a row for each lead.
-- Stage: overall
CREATE OR REPLACE MACRO _rfair_lead_units(
    coded_reviews, leads, positions, tied, traffic, attention, top_k, cuts_observed, cells, repeats
) AS TABLE
WITH _rfair_repeated_codes AS MATERIALIZED (
    SELECT * FROM query_table(coded_reviews)
    SEMI JOIN query_table(repeats) USING (item_id, reviewer)
    WHERE reviewer IN (SELECT repeated.reviewer FROM query_table(repeats) AS repeated)
),

_rfair_repeated_leads AS (
    SELECT * FROM _rfair_lead_reviews('_rfair_repeated_codes', leads)
)

SELECT * FROM _rfair_units(
    '_rfair_repeated_leads', positions, tied, traffic, attention, top_k, cuts_observed, cells, repeats
);

-- items:  item_id  stars
--         B1       3.5
--         B2       4.5
--
-- FROM rfair_rank_items('items', 'stars DESC');
--
--   query       item_id  position  tie_first  tie_last  source_row
--   stars DESC  B2       1         1          1         2
--   stars DESC  B1       2         2          2         1
CREATE OR REPLACE MACRO rfair_rank_items(
    items, order_by,
    item_id := 'item_id',
    filter_by := NULL,
    name := NULL,
    near := NULL,
    ties := 'share'
) AS TABLE
WITH _rfair_ordered_items AS NOT MATERIALIZED (
    SELECT * FROM query(
        _rfair_item_order_sql(_rfair_named_columns_sql(
        _rfair_scan_sql(items), list_concat([{'option': 'item_id', 'sql': _rfair_expression_sql(item_id)}, {'option': 'filter_by', 'sql': _rfair_expression_sql(filter_by)}],
    list_transform(
        _rfair_order_terms(coalesce(order_by::VARCHAR, '')), lambda term: {'option': 'order_by', 'sql': term['key']}
    )),
        stand_ins := ['distance'], order_by := order_by
    ), item_id, order_by, filter_by, name, near, ties)
    )
)

SELECT * FROM query(_rfair_results_sql('FROM _rfair_ordered_items')) AS results
WHERE (
    SELECT verified.is_valid
    FROM _rfair_require_sortable('_rfair_ordered_items', order_by, role := 'items') AS verified
)
ORDER BY results.position;

COMMENT ON MACRO TABLE rfair_rank_items IS 'Ranks items as a query would, in the form that `queries` takes';

-- reviews:  item_id  position  utility
--           B1       0         1
--           B1       1         NULL
--
-- FROM rfair_check('reviews');
--
--   problem           severity  count  example          advice
--   position below 1  error     1      row 1 (item B1)  Positions start at 1. If yours are …
--   NULL utility      warning   1      in item B1       These reviews keep their position, …
CREATE OR REPLACE MACRO rfair_check(
    source, group_by := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL
) AS TABLE
WITH _rfair_joined AS NOT MATERIALIZED (
    SELECT * FROM query(_rfair_ranking_sql(
        _rfair_named_columns_sql(
        _rfair_reviews_sql(source, FALSE),
        list_concat(
            [{'option': 'item_id', 'sql': _rfair_expression_sql(item_id)}, {'option': 'reviewer_id', 'sql': _rfair_expression_sql(reviewer_id)}, {'option': 'review_id', 'sql': _rfair_expression_sql(review_id)}, {'option': 'position_column', 'sql': _rfair_expression_sql(position_column)}, {'option': 'utility', 'sql': _rfair_expression_sql(utility)}, {'option': 'snapshot', 'sql': _rfair_expression_sql(snapshot)}, {'option': 'exposure', 'sql': _rfair_expression_sql(exposure)}],
    list_transform(
        _rfair_order_terms(coalesce(order_by::VARCHAR, '')), lambda term: {'option': 'order_by', 'sql': term['key']}
    ),
                [{'option': 'items_key',
                  'sql': CASE WHEN items IS NOT NULL THEN _rfair_expression_sql(items_key) END}],
                [{'option': 'reviewers_key',
                  'sql': CASE WHEN reviewers IS NOT NULL THEN _rfair_expression_sql(reviewers_key) END}],
            list_transform(_rfair_groupings(group_by), lambda each: {'option': 'group_by', 'sql': each['expression']}),
            list_transform(
                list_filter(
                    []::STRUCT(name VARCHAR, sql VARCHAR)[],
                    lambda each: NOT starts_with(each['sql'], 'NULL::')
                ),
                lambda each: {'option': regexp_replace(each['name'], '_\d$', ''), 'sql': each['sql']}
            )
        ),
        beside := [reviewers::VARCHAR, items::VARCHAR], stand_ins := ['position', 'utility'], order_by := order_by
    ), CASE
        WHEN typeof(group_by) LIKE '%[]' THEN try_cast(group_by AS VARCHAR[])
        ELSE [coalesce(group_by::VARCHAR, '1')]
    END,
        [{'name': 'unmatched', 'sql': '_rfair_unmatched'}], item_id := item_id, reviewer_id := reviewer_id, order_by := order_by, utility := utility,
        snapshot := snapshot, exposure := exposure, with_ties := TRUE,
        position_column := position_column, review_id := review_id, ties := ties, keep_repeats := keep_repeats,
        items_sql := _rfair_keyed_sql(_rfair_scan_sql(items::VARCHAR), coalesce(items_key, item_id), 'items'),
        reviewers_sql := _rfair_reviewers_sql(reviewers, coalesce(reviewers_key, reviewer_id), strict := FALSE)
    ))
),

_rfair_input AS MATERIALIZED (
    SELECT
        *,
        CASE
        WHEN candidate.item_id IS NULL THEN 'NULL item id'
        WHEN typeof(candidate.item_id) = 'DOUBLE' AND abs(try_cast(candidate.item_id::VARCHAR AS DOUBLE)) > 2 ** 53
            THEN 'rounded item id'
        WHEN candidate.position = '-inf'::DOUBLE THEN 'no ranking'
        WHEN candidate.position IS NULL AND candidate.observed IS NULL THEN 'NULL position'
        WHEN candidate.position < 1 THEN 'position below 1'
        WHEN candidate.position != floor(candidate.position) OR NOT isfinite(candidate.position)
            THEN 'fractional position'
        WHEN candidate.position NOT BETWEEN candidate.tie_first AND candidate.tie_last THEN 'position outside its tie'
        WHEN NOT isfinite(candidate.utility) THEN 'non-finite utility'
        WHEN candidate.snapshot IS NULL THEN 'NULL snapshot'
        WHEN snapshot IS NOT NULL AND candidate.reviewer < 0 THEN 'snapshot without a reviewer'
        WHEN candidate.observed < 0 OR NOT isfinite(candidate.observed) THEN 'negative or infinite exposure'
    END AS problem
    FROM query(
        _rfair_narrow_sql('FROM _rfair_joined', len(CASE
        WHEN typeof(group_by) LIKE '%[]' THEN try_cast(group_by AS VARCHAR[])
        ELSE [coalesce(group_by::VARCHAR, '1')]
    END), [{'name': 'unmatched', 'sql': '_rfair_unmatched'}])
    ) AS candidate
),

_rfair_positioned AS (
    SELECT
        valid.item_id,
        valid.snapshot,
        valid.position::BIGINT AS position
    FROM _rfair_input AS valid
    WHERE coalesce(valid.problem, 'non-finite utility') = 'non-finite utility'
),

_rfair_errors AS (
    SELECT
        bad.problem,
        count(*) AS count,
        arg_min(
            concat('row ', bad.source_row, ' (item ', coalesce(bad.item_id::VARCHAR, 'NULL'), ')'), bad.source_row
        ) AS example
    FROM _rfair_input AS bad
    WHERE bad.problem IS NOT NULL
    GROUP BY bad.problem
    UNION ALL
    SELECT
        'empty source' AS problem,
        1 AS count,
        source AS example
    WHERE NOT EXISTS (SELECT 1 FROM _rfair_input)
    UNION ALL
    SELECT
        'repeated position' AS problem,
        sum(repeated.copies - 1) AS count,
        min(concat('position ', repeated.position, ' in item ', repeated.item_id)) AS example
    FROM _rfair_repeated_positions('_rfair_positioned', order_by IS NULL) AS repeated
    UNION ALL
    SELECT
        'text order' AS problem,
        count(*) AS count,
        min(concat(texts.name, ' holds ', texts.example, '. ', texts.fix)) AS example
    FROM _rfair_text_orders('_rfair_joined', order_by, 'reviews') AS texts
    UNION ALL
    SELECT
        'conflicting rows' AS problem,
        count(*) AS count,
        'reviewer ' || min(keyed._rfair_key) AS example
    FROM query(
        'FROM ' || coalesce(_rfair_reviewers_sql(reviewers, coalesce(reviewers_key, reviewer_id), strict := FALSE), '(SELECT '''' AS _rfair_key, false AS _rfair_conflicting)')
    ) AS keyed
    WHERE keyed._rfair_conflicting
    UNION ALL
    SELECT
        'no match' AS problem,
        count(*) AS count,
        min(unmatched.example) AS example
    FROM (    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, NULL, NULL)) AS unmatched
    UNION ALL
    SELECT
        'too many groups' AS problem,
        count(DISTINCT grouped.group_name) AS count,
        grouped.group_by AS example
    FROM (    WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_input')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(CASE
        WHEN typeof(group_by) LIKE '%[]' THEN try_cast(group_by AS VARCHAR[])
        ELSE [coalesce(group_by::VARCHAR, '1')]
    END), lambda each: each['name']))
)

SELECT * FROM (
SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')))) AS grouped
    GROUP BY grouped.group_by
    HAVING count(DISTINCT grouped.group_name) > max_groups
)

SELECT
    errors.problem,
    'error' AS severity,
    errors.count::BIGINT AS count,
    errors.example,
    CASE errors.problem
        WHEN 'NULL item id' THEN 'Fill in the id, or make one list of such rows with an item_id (--item-id) like coalesce(item::VARCHAR, ''unknown'').'
        WHEN 'rounded item id' THEN 'Floating point cannot hold ids this long. Read the column as text.'
        WHEN 'NULL position' THEN 'Give every row a position, or rank with order_by.'
        WHEN 'position below 1' THEN 'Positions start at 1. If yours are 0-based, add 1.'
        WHEN 'fractional position' THEN 'Positions are whole numbers. If the column is a score, rank with order_by.'
        WHEN 'position outside its tie' THEN 'tie_first and tie_last belong to an earlier order. Leave both columns out.'
        WHEN 'non-finite utility' THEN 'Use NULL where the utility is undefined, as in votes / nullif(total, 0).'
        WHEN 'NULL snapshot' THEN 'Give every row its snapshot, or filter those rows out.'
        WHEN 'snapshot without a reviewer' THEN 'Snapshots repeat a review, and the test must know the repeats. Pass reviewer_id; where reviewers are unknown, the id of the review serves, as in coalesce(reviewer_id, review_id).'
        WHEN 'negative or infinite exposure' THEN 'Exposure is the attention that a review got: a finite number, and 0 or NULL if it was never shown.'
        WHEN 'no ranking' THEN 'Pass order_by, such as "date DESC" (or "source_row" for the order of the rows), or add a position column.'
        WHEN 'empty source' THEN 'Check the source and its filter; with queries, check that their item ids are those of the reviews.'
        WHEN 'repeated position' THEN 'A list holds each position once. Check the id of the list, or rank with order_by. If an item has a list for each date or crawl, name that column as snapshot.'
        WHEN 'text order' THEN 'As text, 10 sorts before 9, and April before January. To sort it as text all the same, end the key in ::VARCHAR.'
        WHEN 'conflicting rows' THEN 'Keep one row per key.'
        WHEN 'too many groups' THEN 'Bin a number with rfair_bin(value, [5, 20]), or raise max_groups.'
        WHEN 'several values' THEN 'A review holds one position, so it takes one value. Ask of each element in turn, as in list_contains(tags, 7).'
        WHEN 'no match' THEN 'Check that both come from the same platform, and name the keys with item_id and items_key, or reviewer_id and reviewers_key.'
        WHEN 'gaps in the order' THEN 'If it holds the positions that readers saw, keep the gaps: pass it as position_column (--position-column {0}), and no order_by. To close them, add a second key, such as source_row.'
        WHEN 'shared review id' THEN 'Ids may restart on each page. Pass keep_repeats (--keep-repeats) to count every row, or name a unique id with review_id.'
    END AS advice
FROM _rfair_errors AS errors
WHERE errors.count > 0
UNION ALL
SELECT * FROM (    WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_input', order_by)
)

SELECT * FROM (
SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')))
UNION ALL
SELECT * FROM (    WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_input')
)

SELECT * FROM (
WITH _rfair_the_quality_counts AS MATERIALIZED (
    SELECT * FROM _rfair_quality_counts('_rfair_the_labelled_reviews')
)

SELECT * FROM (
SELECT * FROM _rfair_warnings('_rfair_the_quality_counts', utility IS NOT NULL))))
ORDER BY severity, problem;

COMMENT ON MACRO TABLE rfair_check IS 'Each kind of problem in the input, with its count and an example';

-- A public macro's source as a row per review, with the columns of _rfair_narrow_sql less
-- source_row. Raises on a bad row, and on an order that would sort numbers or dates as text.
-- With queries, it reads only the reviews of their items.
-- Stage: by item
CREATE OR REPLACE MACRO _rfair_ranked_reviews(
    source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, carried,
    queries, query_rows, only_shown, items, items_key, snapshot, exposure, with_whole_rows,
    position_column, review_id, keep_repeats, ties, with_ties
) AS TABLE
WITH _rfair_joined AS NOT MATERIALIZED (
    SELECT * FROM query(_rfair_ranking_sql(
        _rfair_named_columns_sql(
        _rfair_reviews_sql(source, with_whole_rows),
        list_concat(
            [{'option': 'item_id', 'sql': _rfair_expression_sql(item_id)}, {'option': 'reviewer_id', 'sql': _rfair_expression_sql(reviewer_id)}, {'option': 'review_id', 'sql': _rfair_expression_sql(review_id)}, {'option': 'position_column', 'sql': _rfair_expression_sql(position_column)}, {'option': 'utility', 'sql': _rfair_expression_sql(utility)}, {'option': 'snapshot', 'sql': _rfair_expression_sql(snapshot)}, {'option': 'exposure', 'sql': _rfair_expression_sql(exposure)}],
    list_transform(
        _rfair_order_terms(coalesce(order_by::VARCHAR, '')), lambda term: {'option': 'order_by', 'sql': term['key']}
    ),
                [{'option': 'items_key',
                  'sql': CASE WHEN items IS NOT NULL THEN _rfair_expression_sql(items_key) END}],
                [{'option': 'reviewers_key',
                  'sql': CASE WHEN reviewers IS NOT NULL THEN _rfair_expression_sql(reviewers_key) END}],
            list_transform(_rfair_groupings(group_by), lambda each: {'option': 'group_by', 'sql': each['expression']}),
            list_transform(
                list_filter(
                    carried::STRUCT(name VARCHAR, sql VARCHAR)[],
                    lambda each: NOT starts_with(each['sql'], 'NULL::')
                ),
                lambda each: {'option': regexp_replace(each['name'], '_\d$', ''), 'sql': each['sql']}
            )
        ),
        beside := [reviewers::VARCHAR, items::VARCHAR], stand_ins := ['position', 'utility'], order_by := order_by
    ),
        group_by, carried, item_id := item_id, reviewer_id := reviewer_id, order_by := order_by, utility := utility,
        position_column := position_column, review_id := review_id, snapshot := snapshot, exposure := exposure,
        ties := ties, with_ties := with_ties, keep_repeats := keep_repeats,
        items_sql := _rfair_keyed_sql(_rfair_scan_sql(items::VARCHAR), coalesce(items_key, item_id), 'items'),
        only_items := CASE
            WHEN queries IS NOT NULL THEN query_rows || CASE WHEN only_shown THEN ' WHERE shown' ELSE '' END
        END,
        reviewers_sql := _rfair_reviewers_sql(reviewers, coalesce(reviewers_key, reviewer_id))
    ))
),

_rfair_narrow AS (
    SELECT * FROM query(_rfair_narrow_sql(
        _rfair_unlabelled_sql('_rfair_joined', group_by), len(_rfair_groupings(group_by)), carried, order_by := order_by
    ))
),

_rfair_valid AS (
    SELECT * FROM _rfair_valid_rows('_rfair_narrow', has_snapshots := snapshot IS NOT NULL)
    WHERE (SELECT verified.is_valid FROM _rfair_require_sortable('_rfair_joined', order_by) AS verified)
)

-- Whole rows are the source of a later call, so they say what this one was told, as rfair_ranked does.
SELECT * FROM query(concat(
    'SELECT *',
    CASE
        WHEN with_whole_rows AND (snapshot IS NOT NULL OR exposure IS NOT NULL) THEN concat(
            ' REPLACE (struct_update(whole',
            CASE WHEN snapshot IS NOT NULL THEN ', rfair_snapshot := snapshot' END,
            CASE WHEN exposure IS NOT NULL THEN ', rfair_exposure := observed' END,
            ') AS whole)'
        )
    END,
    ' FROM _rfair_valid'
));

-- In week 1, half of 100 items show an X above a Y. In week 2, all do.
--
-- WITH reviews AS (
--     SELECT *, item_id || side AS reviewer_id, (side = 'X') = (week = 2 OR item_id < 50) AS is_first
--     FROM range(100) AS items (item_id), range(1, 3) AS weeks (week), (VALUES ('X'), ('Y')) AS t (side)
-- )
-- SELECT slice, group_name, baseline_lift, difference, verdict
-- FROM rfair_compare('reviews', 'side', 'week', 1, snapshot := 'week', order_by := 'is_first DESC');
--
--   slice  group_name  baseline_lift  difference  verdict
--   2      X           1.000          0.226       higher
--   2      Y           1.000          -0.226      lower
CREATE OR REPLACE MACRO rfair_compare(
    source, group_by, slice_by, baseline,
    queries := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    complete := FALSE,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL,
    totals := NULL,
    review_count := NULL,
    alpha := 0.05,
    min_effect := 0.05,
    min_reviews := 20
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled, query_weight, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('slice_by', slice_by, FALSE)] || list_transform(['rfair_review_count', 'rfair_complete', 'rfair_system'], lambda own: _rfair_carried(own, NULL, TRUE)) || [_rfair_carried('rfair_viewers', NULL, TRUE)], queries, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_the_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, _rfair_cut_off(top_k, attention, 15), FALSE, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_the_total_rows AS MATERIALIZED (
    SELECT * FROM _rfair_total_rows(totals, item_id, snapshot, items, items_key, review_count, group_by, NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_total_lists AS MATERIALIZED (
    SELECT * FROM _rfair_total_lists('_rfair_the_total_rows', '_rfair_the_lengths')
)

SELECT * FROM (
WITH _rfair_the_coverage AS MATERIALIZED (
    SELECT * FROM _rfair_coverage('_rfair_the_total_lists', '_rfair_the_total_rows')
)

SELECT * FROM (
WITH _rfair_the_hidden_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_reviews('_rfair_the_total_rows', '_rfair_the_total_lists', '_rfair_the_coverage', '_rfair_the_grouped_reviews', '_rfair_the_group_names', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_the_item_rows', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_the_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_the_counted_rows', '_rfair_the_lists', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_the_query_sums')
)

SELECT * FROM (
WITH _rfair_the_sides AS MATERIALIZED (
    SELECT * FROM _rfair_sides('_rfair_the_lifts', baseline)
)

SELECT * FROM (
WITH _rfair_the_differences AS MATERIALIZED (
    SELECT * FROM _rfair_differences('_rfair_the_sides')
)

SELECT * FROM (
WITH _rfair_the_halves AS MATERIALIZED (
    SELECT * FROM _rfair_halves('_rfair_the_differences')
)

SELECT * FROM (
WITH _rfair_the_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_the_counted_rows', '_rfair_the_weights', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_compared_cells AS MATERIALIZED (
    SELECT * FROM _rfair_compared_cells('_rfair_the_cells', '_rfair_the_differences', '_rfair_the_halves')
)

SELECT * FROM (
WITH _rfair_the_compared_items AS MATERIALIZED (
    SELECT * FROM _rfair_compared_items('_rfair_the_compared_cells')
)

SELECT * FROM (
WITH _rfair_the_side_items AS MATERIALIZED (
    SELECT * FROM _rfair_side_items('_rfair_the_cells', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_compared_sides AS MATERIALIZED (
    SELECT * FROM _rfair_compared_sides('_rfair_the_halves', '_rfair_the_compared_items', '_rfair_the_side_items', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_weighted_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_reviews('_rfair_the_exposed_reviews', '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_like_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_like_reviews('_rfair_the_weighted_reviews', '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_paired_moments AS MATERIALIZED (
    SELECT * FROM _rfair_paired_moments('_rfair_the_like_reviews', '_rfair_the_sides', '_rfair_the_differences')
)

SELECT * FROM (
WITH _rfair_the_within_moments AS MATERIALIZED (
    SELECT * FROM _rfair_within_moments('_rfair_the_like_reviews', '_rfair_the_compared_items', '_rfair_the_compared_sides')
)

SELECT * FROM (
WITH _rfair_the_reviewer_pairs AS MATERIALIZED (
    SELECT * FROM _rfair_reviewer_pairs('_rfair_the_like_reviews', '_rfair_the_sides', '_rfair_the_differences', '_rfair_the_compared_sides')
)

SELECT * FROM (
WITH _rfair_the_telling_items AS MATERIALIZED (
    SELECT * FROM _rfair_telling_items('_rfair_the_compared_items', '_rfair_the_side_items', '_rfair_the_sides', '_rfair_the_differences')
)

SELECT * FROM (
WITH _rfair_the_compared_bursts AS MATERIALIZED (
    SELECT * FROM _rfair_compared_bursts('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL, '_rfair_the_compared_cells', '_rfair_the_compared_sides')
)

SELECT * FROM (
WITH _rfair_the_snapshot_variances AS MATERIALIZED (
    SELECT * FROM _rfair_snapshot_variances('_rfair_the_compared_cells', '_rfair_the_halves')
)

SELECT * FROM (
WITH _rfair_the_viewer_variances AS MATERIALIZED (
    SELECT * FROM _rfair_viewer_variances('_rfair_the_exposed_reviews', '_rfair_the_compared_cells', '_rfair_the_compared_sides')
)

SELECT * FROM (
WITH _rfair_the_difference_tests AS MATERIALIZED (
    SELECT * FROM _rfair_difference_tests('_rfair_the_compared_sides', '_rfair_the_paired_moments', '_rfair_the_within_moments', '_rfair_the_reviewer_pairs', '_rfair_the_telling_items', '_rfair_the_compared_bursts', '_rfair_the_snapshot_variances', '_rfair_the_viewer_variances')
)

SELECT * FROM (
WITH _rfair_the_held_sums AS MATERIALIZED (
    SELECT * FROM _rfair_held_sums('_rfair_the_lengths', CASE WHEN source != 'rfair_ranked' OR items::VARCHAR != 'rfair_items' THEN items END, coalesce(items_key, item_id), review_count)
)

SELECT * FROM (
WITH _rfair_the_cut_lists AS MATERIALIZED (
    SELECT * FROM _rfair_cut_lists('_rfair_the_held_sums', complete, '_rfair_the_coverage', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_cut_offs AS NOT MATERIALIZED (
    SELECT * FROM _rfair_cut_offs('_rfair_the_positions', '_rfair_the_query_rows', queries, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), '_rfair_the_coverage', totals IS NOT NULL)
)

SELECT * FROM (
SELECT * FROM _rfair_comparison('_rfair_the_sides', '_rfair_the_differences', '_rfair_the_difference_tests', '_rfair_the_cut_lists', '_rfair_the_cut_offs', baseline, alpha, min_effect, min_reviews)))))))))))))))))))))))))))))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_compare IS 'How each lift differs between each slice and a baseline';

-- Each of 200 items shows an X and a Y. In the north X comes first, and in the south Y does. So neither
-- attribute shows a gap on its own.
--
-- WITH reviews AS (
--     SELECT *, CASE WHEN item_id < 100 THEN 'north' ELSE 'south' END AS city,
--         CASE WHEN (item_id < 100) = (position = 1) THEN 'X' ELSE 'Y' END AS side
--     FROM range(200) AS items (item_id), range(1, 3) AS t (position)
-- )
-- SELECT condition, exposure_lift, searched FROM rfair_discover('reviews', ['side', 'city']) ORDER BY ALL LIMIT 1;
--
--   condition                          exposure_lift  searched
--   "side" = 'X' AND "city" = 'north'  1.226          8
CREATE OR REPLACE MACRO rfair_discover(
    source, attributes,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    review_id := NULL,
    keep_repeats := FALSE,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    complete := FALSE,
    alpha := 0.05,
    min_effect := 0.05,
    min_reviews := 20,
    depth := 2,
    max_results := 20
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(NULL, NULL, NULL, FALSE, NULL, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, '1', item_id, reviewers, reviewer_id, reviewers_key, order_by, NULL, [] || [_rfair_carried('slice_by', NULL, FALSE)] || list_transform(['rfair_review_count', 'rfair_complete', 'rfair_system'], lambda own: _rfair_carried(own, NULL, TRUE)) || _rfair_attributes(attributes), NULL, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', ['all'])
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, NULL, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', 1000)
)

SELECT * FROM (
WITH _rfair_the_levels AS MATERIALIZED (
    SELECT * FROM _rfair_levels('_rfair_the_ranked_reviews', '_rfair_the_validated', _rfair_groupings(attributes), depth)
)

SELECT * FROM (
WITH _rfair_the_coded_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_coded_reviews('_rfair_the_ranked_reviews', '_rfair_the_levels', _rfair_groupings(attributes))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', NULL, false, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_numbered_lists AS MATERIALIZED (
    SELECT * FROM _rfair_numbered_lists('_rfair_the_lists')
)

SELECT * FROM (
WITH _rfair_the_repeats AS MATERIALIZED (
    SELECT * FROM _rfair_repeats('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_combined_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_combined_reviews('_rfair_the_coded_reviews', '_rfair_the_numbered_lists', '_rfair_the_repeats', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_combinations AS MATERIALIZED (
    SELECT * FROM _rfair_combinations('_rfair_the_combined_reviews', '_rfair_the_numbered_lists')
)

SELECT * FROM (
WITH _rfair_the_subgroups AS MATERIALIZED (
    SELECT * FROM _rfair_subgroups('_rfair_the_combinations', _rfair_groupings(attributes), depth, min_reviews)
)

SELECT * FROM (
WITH _rfair_the_wider_subgroups AS MATERIALIZED (
    SELECT * FROM _rfair_wider_subgroups('_rfair_the_subgroups')
)

SELECT * FROM (
WITH _rfair_the_leads AS MATERIALIZED (
    SELECT * FROM _rfair_leads('_rfair_the_subgroups', '_rfair_the_wider_subgroups', max_results)
)

SELECT * FROM (
WITH _rfair_the_lead_members AS MATERIALIZED (
    SELECT * FROM _rfair_lead_members('_rfair_the_leads', '_rfair_the_combinations')
)

SELECT * FROM (
WITH _rfair_the_counted_rows AS MATERIALIZED (
    SELECT * FROM _rfair_lead_rows('_rfair_the_combined_reviews', '_rfair_the_lead_members', '_rfair_the_leads', '_rfair_the_numbered_lists')
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', NULL, NULL, FALSE)
)

SELECT * FROM (
WITH _rfair_the_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_the_counted_rows', '_rfair_the_lists', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_the_query_sums')
)

SELECT * FROM (
WITH _rfair_the_permutation_test AS MATERIALIZED (
    SELECT * FROM _rfair_permutation_test('_rfair_the_lifts', '_rfair_the_query_rows', '_rfair_the_attention_sums', FALSE)
)

SELECT * FROM (
WITH _rfair_the_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_the_counted_rows', '_rfair_the_weights', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_item_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_item_power_sums('_rfair_the_cells', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_lead_estimates AS MATERIALIZED (
    SELECT * FROM _rfair_lead_estimates('_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_units AS MATERIALIZED (
    SELECT * FROM _rfair_lead_units('_rfair_the_coded_reviews', '_rfair_the_leads', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL, '_rfair_the_cells', '_rfair_the_repeats')
)

SELECT * FROM (
WITH _rfair_the_author_terms AS MATERIALIZED (
    SELECT * FROM _rfair_author_terms('_rfair_the_combined_reviews', '_rfair_the_numbered_lists', '_rfair_the_units')
)

SELECT * FROM (
WITH _rfair_the_lead_member_powers AS MATERIALIZED (
    SELECT * FROM _rfair_lead_member_powers('_rfair_the_lead_estimates', '_rfair_the_combined_reviews', '_rfair_the_lead_members', '_rfair_the_numbered_lists', '_rfair_the_author_terms', '_rfair_the_units', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_reviewer_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_lead_powers('_rfair_the_lead_member_powers', '_rfair_the_lead_estimates', '_rfair_the_author_terms', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_reviewer_powers AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_powers('_rfair_the_reviewer_power_sums', NULL, false)
)

SELECT * FROM (
WITH _rfair_the_cluster_randomisation_test AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_randomisation_test('_rfair_the_lifts', '_rfair_the_item_power_sums', '_rfair_the_reviewer_powers')
)

SELECT * FROM (
WITH _rfair_the_unit_sums AS MATERIALIZED (
    SELECT * FROM _rfair_unit_sums('_rfair_the_units')
)

SELECT * FROM (
WITH _rfair_the_lag_sums AS MATERIALIZED (
    SELECT * FROM _rfair_lead_lags('_rfair_the_coded_reviews', '_rfair_the_leads', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL, '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_design_effects AS NOT MATERIALIZED (
    SELECT * FROM _rfair_design_effects('_rfair_the_lag_sums')
)

SELECT * FROM (
WITH _rfair_the_cluster_robust_variance AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_robust_variance('_rfair_the_lifts', '_rfair_the_item_power_sums', '_rfair_the_reviewer_powers', '_rfair_the_unit_sums', '_rfair_the_design_effects')
)

SELECT * FROM (
WITH _rfair_the_reading_tests AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reading_tests('_rfair_the_lifts', '_rfair_the_permutation_test', '_rfair_the_cluster_randomisation_test', '_rfair_the_cluster_robust_variance')
)

SELECT * FROM (
WITH _rfair_the_tests AS MATERIALIZED (
    SELECT * FROM _rfair_tests('_rfair_the_reading_tests', false)
)

SELECT * FROM (
WITH _rfair_the_contrasts AS MATERIALIZED (
    SELECT * FROM _rfair_contrasts('_rfair_the_leads', '_rfair_the_wider_subgroups', '_rfair_the_tests')
)

SELECT * FROM (
WITH _rfair_the_contrast_tests AS MATERIALIZED (
    SELECT * FROM _rfair_contrast_tests('_rfair_the_contrasts', '_rfair_the_combinations', '_rfair_the_combined_reviews', '_rfair_the_numbered_lists', '_rfair_the_coded_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_held_sums AS MATERIALIZED (
    SELECT * FROM _rfair_held_sums('_rfair_the_lengths', CASE WHEN source != 'rfair_ranked' OR items::VARCHAR != 'rfair_items' THEN items END, coalesce(items_key, item_id), NULL)
)

SELECT * FROM (
WITH _rfair_the_cut_lists AS MATERIALIZED (
    SELECT * FROM _rfair_cut_lists('_rfair_the_held_sums', complete, NULL, false)
)

SELECT * FROM (
WITH _rfair_the_cut_offs AS NOT MATERIALIZED (
    SELECT * FROM _rfair_cut_offs('_rfair_the_positions', '_rfair_the_query_rows', NULL, _rfair_cut_off(top_k, attention, 15), NULL, NULL, false)
)

SELECT * FROM (
WITH _rfair_the_judged_leads AS MATERIALIZED (
    SELECT * FROM _rfair_judged_leads('_rfair_the_leads', '_rfair_the_levels', '_rfair_the_tests', '_rfair_the_contrasts', '_rfair_the_contrast_tests', '_rfair_the_cut_lists', '_rfair_the_cut_offs', alpha, min_effect, min_reviews)
)

SELECT * FROM (
SELECT * FROM _rfair_discovery('_rfair_the_judged_leads')))))))))))))))))))))))))))))))))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_discover IS 'The subgroups whose exposure stands out, among all that some attributes make';

-- Each of 100 items shows an X above a Y. Here every review is drawn and labelled, so the lifts are the summary's.
--
-- WITH reviews AS (
--     SELECT *, item_id || side AS review_id
--     FROM range(100) AS items (item_id), (VALUES (1, 'X'), (2, 'Y')) AS t (position, side)
-- ),
-- labels AS (SELECT * REPLACE (side AS label) FROM rfair_sample('reviews', 200))
-- SELECT group_name, labelled, exposure_lift, verdict FROM rfair_estimate('reviews', 'labels', 'label');
--
--   group_name  labelled  exposure_lift  verdict
--   X           100       1.226          over-exposed
--   Y           100       0.774          under-exposed
CREATE OR REPLACE MACRO rfair_estimate(
    source, labels, group_by,
    queries := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    review_id := NULL,
    keep_repeats := FALSE,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL,
    guess := NULL,
    complete := FALSE,
    alpha := 0.05,
    min_effect := 0.05
) AS TABLE
    WITH _rfair_the_label_rows AS MATERIALIZED (
    SELECT * FROM _rfair_label_rows(labels, _rfair_groupings(group_by))
)

SELECT * FROM (
WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled, query_weight, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, '1', item_id, reviewers, reviewer_id, reviewers_key, order_by, NULL, [_rfair_carried('guess', guess, FALSE)] || [_rfair_carried('slice_by', NULL, FALSE)] || list_transform(['rfair_review_count', 'rfair_complete', 'rfair_system'], lambda own: _rfair_carried(own, NULL, TRUE)) || [{'name': 'review_key', 'sql': _rfair_review_key_sql(review_id, item_id)}], queries, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', NULL, false, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_the_weighted_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_ranking('_rfair_the_exposed_ranking', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', ['all'])
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', 1000)
)

SELECT * FROM (
WITH _rfair_the_worths AS MATERIALIZED (
    SELECT * FROM _rfair_worths('_rfair_the_weighted_ranking', '_rfair_the_validated')
)

SELECT * FROM (
WITH _rfair_the_sample_check AS MATERIALIZED (
    SELECT * FROM _rfair_sample_check('_rfair_the_label_rows', '_rfair_the_worths')
)

SELECT * FROM (
WITH _rfair_the_used_labels AS MATERIALIZED (
    SELECT * FROM _rfair_used_labels('_rfair_the_label_rows', '_rfair_the_sample_check', '_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_label_readings AS MATERIALIZED (
    SELECT * FROM _rfair_label_readings('_rfair_the_used_labels', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_powered_tests AS MATERIALIZED (
    SELECT * FROM _rfair_powered_tests('_rfair_the_label_readings', '_rfair_the_used_labels', '_rfair_the_weighted_ranking')
)

SELECT * FROM (
WITH _rfair_the_held_sums AS MATERIALIZED (
    SELECT * FROM _rfair_held_sums('_rfair_the_lengths', CASE WHEN source != 'rfair_ranked' OR items::VARCHAR != 'rfair_items' THEN items END, coalesce(items_key, item_id), NULL)
)

SELECT * FROM (
WITH _rfair_the_cut_lists AS MATERIALIZED (
    SELECT * FROM _rfair_cut_lists('_rfair_the_held_sums', complete, NULL, false)
)

SELECT * FROM (
WITH _rfair_the_judged_estimates AS MATERIALIZED (
    SELECT * FROM _rfair_judged_estimates('_rfair_the_label_readings', '_rfair_the_powered_tests', '_rfair_the_cut_lists', alpha, min_effect)
)

SELECT * FROM (
WITH _rfair_the_cut_offs AS NOT MATERIALIZED (
    SELECT * FROM _rfair_cut_offs('_rfair_the_positions', '_rfair_the_query_rows', queries, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), NULL, false)
)

SELECT * FROM (
SELECT * FROM _rfair_estimation('_rfair_the_judged_estimates', '_rfair_the_cut_offs')))))))))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_estimate IS 'The lift of each group among all reviews, from the labels of a sample';

-- Each of 100 items shows its long reviews first. X writes more of those, and has no other advantage.
--
-- WITH reviews AS (
--     SELECT item_id, position, position <= 2 AS is_long,
--         CASE WHEN (item_id + position) % 4 < CASE WHEN is_long THEN 3 ELSE 1 END THEN 'X' ELSE 'Y' END AS side
--     FROM range(100) AS items (item_id), range(1, 5) AS t (position)
-- )
-- SELECT group_name, review_lift, unexplained, verdict
-- FROM rfair_explain('reviews', 'side', 'is_long', complete := true);
--
--   group_name  review_lift  unexplained  verdict
--   X           1.137        0.000        no evidence
--   Y           0.863        0.000        no evidence
CREATE OR REPLACE MACRO rfair_explain(
    source, group_by, given,
    queries := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    complete := FALSE,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL,
    alpha := 0.05,
    min_effect := 0.05,
    min_reviews := 20
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled, query_weight, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('slice_by', slice_by, FALSE)] || list_transform(['rfair_review_count', 'rfair_complete', 'rfair_system'], lambda own: _rfair_carried(own, NULL, TRUE)) || _rfair_covariates(given), queries, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_the_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, _rfair_cut_off(top_k, attention, 15), FALSE, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_the_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_the_item_rows', '_rfair_the_slices', NULL, false)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', NULL, false, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_the_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_the_counted_rows', '_rfair_the_lists', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_the_query_sums')
)

SELECT * FROM (
WITH _rfair_the_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_the_counted_rows', '_rfair_the_weights', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_weighted_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_reviews('_rfair_the_exposed_reviews', '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_numbered_lists AS MATERIALIZED (
    SELECT * FROM _rfair_numbered_lists('_rfair_the_lists')
)

SELECT * FROM (
WITH _rfair_the_repeats AS MATERIALIZED (
    SELECT * FROM _rfair_repeats('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_covariate_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_covariate_rows('_rfair_the_weighted_reviews', '_rfair_the_numbered_lists', '_rfair_the_repeats')
)

SELECT * FROM (
WITH _rfair_the_strata AS MATERIALIZED (
    SELECT * FROM _rfair_strata('_rfair_the_covariate_rows', len(_rfair_groupings(given)))
)

SELECT * FROM (
WITH _rfair_the_list_terms AS MATERIALIZED (
    SELECT * FROM _rfair_list_terms('_rfair_the_strata')
)

SELECT * FROM (
WITH _rfair_the_regression AS MATERIALIZED (
    SELECT * FROM _rfair_regression('_rfair_the_strata', '_rfair_the_list_terms')
)

SELECT * FROM (
WITH _rfair_the_rank_cells AS MATERIALIZED (
    SELECT * FROM _rfair_rank_cells('_rfair_the_strata', '_rfair_the_regression')
)

SELECT * FROM (
WITH _rfair_the_blocks AS MATERIALIZED (
    SELECT * FROM _rfair_blocks('_rfair_the_rank_cells', '_rfair_the_list_terms')
)

SELECT * FROM (
WITH _rfair_the_effects AS MATERIALIZED (
    SELECT * FROM _rfair_effects('_rfair_the_rank_cells', '_rfair_the_blocks', '_rfair_the_list_terms', '_rfair_the_regression', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_residual_fits AS MATERIALIZED (
    SELECT * FROM _rfair_residual_fits('_rfair_the_lifts', '_rfair_the_rank_cells', '_rfair_the_effects')
)

SELECT * FROM (
WITH _rfair_the_held_sums AS MATERIALIZED (
    SELECT * FROM _rfair_held_sums('_rfair_the_lengths', CASE WHEN source != 'rfair_ranked' OR items::VARCHAR != 'rfair_items' THEN items END, coalesce(items_key, item_id), NULL)
)

SELECT * FROM (
WITH _rfair_the_cut_lists AS MATERIALIZED (
    SELECT * FROM _rfair_cut_lists('_rfair_the_held_sums', complete, NULL, false)
)

SELECT * FROM (
WITH _rfair_the_cut_offs AS NOT MATERIALIZED (
    SELECT * FROM _rfair_cut_offs('_rfair_the_positions', '_rfair_the_query_rows', queries, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), NULL, false)
)

SELECT * FROM (
SELECT * FROM _rfair_explanation('_rfair_the_residual_fits', '_rfair_the_blocks', '_rfair_the_regression', '_rfair_the_lifts', '_rfair_the_cut_lists', '_rfair_the_cut_offs', alpha, min_effect, min_reviews, slice_by IS NOT NULL)))))))))))))))))))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_explain IS 'The part of each gap that one or two covariates do not account for';

-- reviews:  item_id  position  side
--           B1       1         X
--           B1       2         Y
--
-- FROM rfair_exposures('reviews', 'side');
--
--   group_by  query  item_id  group_name  source_row  position  attention  expected  contribution  top_k  top_items
--   side      NULL   B1       X           1           1         1.000      0.815     0.226         15     NULL
--   side      NULL   B1       Y           2           2         0.631      0.815     -0.226        15     NULL
CREATE OR REPLACE MACRO rfair_exposures(
    source, group_by,
    queries := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    complete := FALSE,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled, query_weight, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('slice_by', slice_by, FALSE)] || [_rfair_carried('review_row', 'source_row', FALSE)], queries, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_the_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, _rfair_cut_off(top_k, attention, 15), FALSE, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_the_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_the_item_rows', '_rfair_the_slices', NULL, false)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', NULL, false, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_the_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_the_counted_rows', '_rfair_the_lists', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_the_query_sums')
)

SELECT * FROM (
WITH _rfair_the_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_the_counted_rows', '_rfair_the_weights', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_weighted_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_reviews('_rfair_the_exposed_reviews', '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_cut_offs AS NOT MATERIALIZED (
    SELECT * FROM _rfair_cut_offs('_rfair_the_positions', '_rfair_the_query_rows', queries, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), NULL, false)
)

SELECT * FROM (
SELECT * FROM _rfair_contributions('_rfair_the_weighted_reviews', '_rfair_the_lifts', '_rfair_the_cut_offs', slice_by IS NOT NULL, snapshot IS NOT NULL)))))))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_exposures IS 'What each review adds to the lift of its group';

-- reviews:  item_id  position  side  utility
--           B1       1         X     1
--           B1       2         Y     3
--
-- FROM rfair_item_fairness('reviews', 'side');
--
--   group_by  item_id  group_name  reviews  exp_avg  exp_ratio  treat_ratio  wre
--   side      B1       X           1        1.0      1.0        1.0           1.0
--   side      B1       Y           1        0.63     0.63       0.21         -1.0
CREATE OR REPLACE MACRO rfair_item_fairness(
    source, group_by,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    complete := FALSE,
    with_wre := TRUE
) AS TABLE
    WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('slice_by', slice_by, FALSE)], NULL, NULL, FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, FALSE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, NULL, NULL)
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', FALSE, attention, _rfair_cut_off(top_k, NULL, NULL))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, NULL, NULL), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_the_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, _rfair_cut_off(top_k, NULL, NULL), with_wre, '_rfair_wre')
)

SELECT * FROM (
SELECT * FROM _rfair_item_level('_rfair_the_item_rows', slice_by IS NOT NULL, snapshot IS NOT NULL)))))))))))))))));

COMMENT ON MACRO TABLE rfair_item_fairness IS 'Exposure, treatment and WRE of each group in each item';

-- reviews:  item_id  position  stars
--           B1       1         5
--           B1       2         1
--
-- FROM rfair_perceived('reviews', 'stars', per_item := true);
--
--   value  item_id  reviews  mean  perceived  gap   top_k  top_items
--   stars  B1       2        3.00  3.45       0.45  15     NULL
CREATE OR REPLACE MACRO rfair_perceived(
    source, value,
    per_item := FALSE,
    totals := NULL,
    review_count := NULL,
    queries := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    review_id := NULL,
    keep_repeats := FALSE,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    complete := FALSE,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled, query_weight, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, '1', item_id, reviewers, reviewer_id, reviewers_key, order_by, NULL, [_rfair_carried('slice_by', slice_by, FALSE)] || [{'name': 'value', 'sql': _rfair_groupings(value)[1]['expression']}], queries, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', ['all'])
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', 1000)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', ['all'])
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_valued AS NOT MATERIALIZED (
    SELECT * FROM _rfair_valued('_rfair_the_exposed_reviews')
)

SELECT * FROM (
WITH _rfair_the_total_rows AS MATERIALIZED (
    SELECT * FROM _rfair_total_rows(totals, item_id, snapshot, items, items_key, review_count, '1', value)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_total_lists AS MATERIALIZED (
    SELECT * FROM _rfair_total_lists('_rfair_the_total_rows', '_rfair_the_lengths')
)

SELECT * FROM (
WITH _rfair_the_coverage AS MATERIALIZED (
    SELECT * FROM _rfair_coverage('_rfair_the_total_lists', '_rfair_the_total_rows')
)

SELECT * FROM (
WITH _rfair_the_hidden_ratings AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_ratings('_rfair_the_total_rows', '_rfair_the_total_lists', '_rfair_the_coverage', '_rfair_the_valued', _rfair_groupings(value)[1]['name'])
)

SELECT * FROM (
WITH _rfair_the_rated AS NOT MATERIALIZED (
    SELECT * FROM _rfair_rated('_rfair_the_valued', '_rfair_the_hidden_ratings', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_ratings AS MATERIALIZED (
    SELECT * FROM _rfair_ratings('_rfair_the_rated')
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_cut_offs AS NOT MATERIALIZED (
    SELECT * FROM _rfair_cut_offs('_rfair_the_positions', '_rfair_the_query_rows', queries, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), '_rfair_the_coverage', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_item_perception AS NOT MATERIALIZED (
    SELECT * FROM _rfair_item_perception('_rfair_the_ratings', '_rfair_the_slices', '_rfair_the_cut_offs', _rfair_groupings(value)[1]['name'], slice_by IS NOT NULL, snapshot IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_hidden_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_reviews('_rfair_the_total_rows', '_rfair_the_total_lists', '_rfair_the_coverage', '_rfair_the_grouped_reviews', '_rfair_the_group_names', ['all'])
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_the_perception AS NOT MATERIALIZED (
    SELECT * FROM _rfair_perception('_rfair_the_rated', '_rfair_the_ratings', '_rfair_the_weights', '_rfair_the_cut_offs', _rfair_groupings(value)[1]['name'], slice_by IS NOT NULL)
)

SELECT * FROM (
SELECT * FROM _rfair_perceived('_rfair_the_item_perception', '_rfair_the_perception', per_item)))))))))))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_perceived IS 'The mean of a value, such as stars, as readers see it, beside that of the reviews in hand';

-- In each of 100 lists of 20, X wrote every other review, and one of them always comes first.
--
-- WITH reviews AS (
--     SELECT *, CASE WHEN position = 1 OR (position > 2 AND (position + item_id) % 2 = 0) THEN 'X' ELSE 'Y' END AS side
--     FROM range(100) AS items (item_id), range(1, 21) AS t (position)
-- )
-- SELECT depth, shown::INT AS shown, expected::INT AS expected, exposure_lift, verdict
-- FROM rfair_profile('reviews', 'side', complete := true) WHERE group_name = 'Y';
--
--   depth  shown  expected  exposure_lift  verdict
--   1      0      50        0.000          under-exposed
--   3      150    150       0.827          under-exposed
--   10     500    500       0.919          under-exposed
--   NULL   1000   1000      0.948          under-exposed
CREATE OR REPLACE MACRO rfair_profile(
    source, group_by,
    queries := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    attention := NULL,
    slice_by := NULL,
    complete := FALSE,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL,
    totals := NULL,
    review_count := NULL,
    alpha := 0.05,
    min_effect := 0.05,
    min_reviews := 20
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled, query_weight, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, NULL, [_rfair_carried('slice_by', slice_by, FALSE)] || list_transform(['rfair_review_count', 'rfair_complete', 'rfair_system'], lambda own: _rfair_carried(own, NULL, TRUE)), queries, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, NULL)
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, NULL, FALSE)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_the_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, NULL, FALSE, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_the_total_rows AS MATERIALIZED (
    SELECT * FROM _rfair_total_rows(totals, item_id, snapshot, items, items_key, review_count, group_by, NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_total_lists AS MATERIALIZED (
    SELECT * FROM _rfair_total_lists('_rfair_the_total_rows', '_rfair_the_lengths')
)

SELECT * FROM (
WITH _rfair_the_coverage AS MATERIALIZED (
    SELECT * FROM _rfair_coverage('_rfair_the_total_lists', '_rfair_the_total_rows')
)

SELECT * FROM (
WITH _rfair_the_hidden_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_reviews('_rfair_the_total_rows', '_rfair_the_total_lists', '_rfair_the_coverage', '_rfair_the_grouped_reviews', '_rfair_the_group_names', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_the_item_rows', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, NULL, FALSE)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL, NULL)
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_the_depth_sums AS MATERIALIZED (
    SELECT * FROM _rfair_depth_sums('_rfair_the_grouped_reviews', '_rfair_the_counted_rows', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_the_counted_rows', '_rfair_the_lists', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_the_query_sums')
)

SELECT * FROM (
WITH _rfair_the_permutation_test AS MATERIALIZED (
    SELECT * FROM _rfair_permutation_test('_rfair_the_lifts', '_rfair_the_query_rows', '_rfair_the_attention_sums', pooled)
)

SELECT * FROM (
WITH _rfair_the_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_the_counted_rows', '_rfair_the_weights', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_item_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_item_power_sums('_rfair_the_cells', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_weighted_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_reviews('_rfair_the_exposed_reviews', '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_repeats AS MATERIALIZED (
    SELECT * FROM _rfair_repeats('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_units AS MATERIALIZED (
    SELECT * FROM _rfair_units('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, NULL, FALSE, '_rfair_the_cells', '_rfair_the_repeats')
)

SELECT * FROM (
WITH _rfair_the_reviewer_terms AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_terms('_rfair_the_weighted_reviews', '_rfair_the_units')
)

SELECT * FROM (
WITH _rfair_the_reviewer_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_reviewer_power_sums('_rfair_the_reviewer_terms', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_hidden_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_power_sums('_rfair_the_cells', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_reviewer_powers AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_powers('_rfair_the_reviewer_power_sums', '_rfair_the_hidden_power_sums', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_cluster_randomisation_test AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_randomisation_test('_rfair_the_lifts', '_rfair_the_item_power_sums', '_rfair_the_reviewer_powers')
)

SELECT * FROM (
WITH _rfair_the_unit_sums AS MATERIALIZED (
    SELECT * FROM _rfair_unit_sums('_rfair_the_units')
)

SELECT * FROM (
WITH _rfair_the_lag_sums AS MATERIALIZED (
    SELECT * FROM _rfair_lag_sums('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, NULL, FALSE, '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_design_effects AS NOT MATERIALIZED (
    SELECT * FROM _rfair_design_effects('_rfair_the_lag_sums')
)

SELECT * FROM (
WITH _rfair_the_cluster_robust_variance AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_robust_variance('_rfair_the_lifts', '_rfair_the_item_power_sums', '_rfair_the_reviewer_powers', '_rfair_the_unit_sums', '_rfair_the_design_effects')
)

SELECT * FROM (
WITH _rfair_the_reading_tests AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reading_tests('_rfair_the_lifts', '_rfair_the_permutation_test', '_rfair_the_cluster_randomisation_test', '_rfair_the_cluster_robust_variance')
)

SELECT * FROM (
WITH _rfair_the_tests AS MATERIALIZED (
    SELECT * FROM _rfair_tests('_rfair_the_reading_tests', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_shallow_tests AS MATERIALIZED (
    (WITH _rfair_at_1_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, 1)
)

SELECT * FROM (
WITH _rfair_at_1_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_1_tied', '_rfair_the_traffic', attention, 1, FALSE)
)

SELECT * FROM (
WITH _rfair_at_1_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_at_1_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, 1, FALSE, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_at_1_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_at_1_item_rows', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_at_1_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_at_1_tied', '_rfair_the_traffic', attention, 1, FALSE)
)

SELECT * FROM (
WITH _rfair_at_1_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_at_1_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL, 1)
)

SELECT * FROM (
WITH _rfair_at_1_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_at_1_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_at_1_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_at_1_lists', '_rfair_the_query_rows', '_rfair_at_1_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_at_1_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_at_1_counted_rows', '_rfair_at_1_lists', '_rfair_at_1_weights')
)

SELECT * FROM (
WITH _rfair_at_1_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_at_1_query_sums')
)

SELECT * FROM (
WITH _rfair_at_1_permutation_test AS MATERIALIZED (
    SELECT * FROM _rfair_permutation_test('_rfair_at_1_lifts', '_rfair_the_query_rows', '_rfair_at_1_attention_sums', pooled)
)

SELECT * FROM (
WITH _rfair_at_1_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_at_1_counted_rows', '_rfair_at_1_weights', '_rfair_at_1_lifts')
)

SELECT * FROM (
WITH _rfair_at_1_item_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_item_power_sums('_rfair_at_1_cells', '_rfair_at_1_lifts')
)

SELECT * FROM (
WITH _rfair_at_1_weighted_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_reviews('_rfair_at_1_exposed_reviews', '_rfair_at_1_cells')
)

SELECT * FROM (
WITH _rfair_at_1_units AS MATERIALIZED (
    SELECT * FROM _rfair_units('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_1_tied', '_rfair_the_traffic', attention, 1, FALSE, '_rfair_at_1_cells', '_rfair_the_repeats')
)

SELECT * FROM (
WITH _rfair_at_1_reviewer_terms AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_terms('_rfair_at_1_weighted_reviews', '_rfair_at_1_units')
)

SELECT * FROM (
WITH _rfair_at_1_reviewer_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_reviewer_power_sums('_rfair_at_1_reviewer_terms', '_rfair_at_1_lifts')
)

SELECT * FROM (
WITH _rfair_at_1_hidden_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_power_sums('_rfair_at_1_cells', '_rfair_at_1_lifts')
)

SELECT * FROM (
WITH _rfair_at_1_reviewer_powers AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_powers('_rfair_at_1_reviewer_power_sums', '_rfair_at_1_hidden_power_sums', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_at_1_cluster_randomisation_test AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_randomisation_test('_rfair_at_1_lifts', '_rfair_at_1_item_power_sums', '_rfair_at_1_reviewer_powers')
)

SELECT * FROM (
WITH _rfair_at_1_unit_sums AS MATERIALIZED (
    SELECT * FROM _rfair_unit_sums('_rfair_at_1_units')
)

SELECT * FROM (
WITH _rfair_at_1_lag_sums AS MATERIALIZED (
    SELECT * FROM _rfair_lag_sums('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_1_tied', '_rfair_the_traffic', attention, 1, FALSE, '_rfair_at_1_cells')
)

SELECT * FROM (
WITH _rfair_at_1_design_effects AS NOT MATERIALIZED (
    SELECT * FROM _rfair_design_effects('_rfair_at_1_lag_sums')
)

SELECT * FROM (
WITH _rfair_at_1_cluster_robust_variance AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_robust_variance('_rfair_at_1_lifts', '_rfair_at_1_item_power_sums', '_rfair_at_1_reviewer_powers', '_rfair_at_1_unit_sums', '_rfair_at_1_design_effects')
)

SELECT * FROM (
WITH _rfair_at_1_reading_tests AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reading_tests('_rfair_at_1_lifts', '_rfair_at_1_permutation_test', '_rfair_at_1_cluster_randomisation_test', '_rfair_at_1_cluster_robust_variance')
)

SELECT * FROM (
WITH _rfair_at_1_tests AS MATERIALIZED (
    SELECT * FROM _rfair_tests('_rfair_at_1_reading_tests', totals IS NOT NULL)
)

SELECT * FROM (
SELECT * FROM _rfair_shallow_tests('_rfair_at_1_tests', 1)))))))))))))))))))))))))))) UNION ALL (WITH _rfair_at_3_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, 3)
)

SELECT * FROM (
WITH _rfair_at_3_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_3_tied', '_rfair_the_traffic', attention, 3, FALSE)
)

SELECT * FROM (
WITH _rfair_at_3_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_at_3_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, 3, FALSE, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_at_3_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_at_3_item_rows', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_at_3_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_at_3_tied', '_rfair_the_traffic', attention, 3, FALSE)
)

SELECT * FROM (
WITH _rfair_at_3_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_at_3_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL, 3)
)

SELECT * FROM (
WITH _rfair_at_3_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_at_3_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_at_3_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_at_3_lists', '_rfair_the_query_rows', '_rfair_at_3_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_at_3_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_at_3_counted_rows', '_rfair_at_3_lists', '_rfair_at_3_weights')
)

SELECT * FROM (
WITH _rfair_at_3_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_at_3_query_sums')
)

SELECT * FROM (
WITH _rfair_at_3_permutation_test AS MATERIALIZED (
    SELECT * FROM _rfair_permutation_test('_rfair_at_3_lifts', '_rfair_the_query_rows', '_rfair_at_3_attention_sums', pooled)
)

SELECT * FROM (
WITH _rfair_at_3_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_at_3_counted_rows', '_rfair_at_3_weights', '_rfair_at_3_lifts')
)

SELECT * FROM (
WITH _rfair_at_3_item_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_item_power_sums('_rfair_at_3_cells', '_rfair_at_3_lifts')
)

SELECT * FROM (
WITH _rfair_at_3_weighted_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_reviews('_rfair_at_3_exposed_reviews', '_rfair_at_3_cells')
)

SELECT * FROM (
WITH _rfair_at_3_units AS MATERIALIZED (
    SELECT * FROM _rfair_units('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_3_tied', '_rfair_the_traffic', attention, 3, FALSE, '_rfair_at_3_cells', '_rfair_the_repeats')
)

SELECT * FROM (
WITH _rfair_at_3_reviewer_terms AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_terms('_rfair_at_3_weighted_reviews', '_rfair_at_3_units')
)

SELECT * FROM (
WITH _rfair_at_3_reviewer_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_reviewer_power_sums('_rfair_at_3_reviewer_terms', '_rfair_at_3_lifts')
)

SELECT * FROM (
WITH _rfair_at_3_hidden_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_power_sums('_rfair_at_3_cells', '_rfair_at_3_lifts')
)

SELECT * FROM (
WITH _rfair_at_3_reviewer_powers AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_powers('_rfair_at_3_reviewer_power_sums', '_rfair_at_3_hidden_power_sums', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_at_3_cluster_randomisation_test AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_randomisation_test('_rfair_at_3_lifts', '_rfair_at_3_item_power_sums', '_rfair_at_3_reviewer_powers')
)

SELECT * FROM (
WITH _rfair_at_3_unit_sums AS MATERIALIZED (
    SELECT * FROM _rfair_unit_sums('_rfair_at_3_units')
)

SELECT * FROM (
WITH _rfair_at_3_lag_sums AS MATERIALIZED (
    SELECT * FROM _rfair_lag_sums('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_3_tied', '_rfair_the_traffic', attention, 3, FALSE, '_rfair_at_3_cells')
)

SELECT * FROM (
WITH _rfair_at_3_design_effects AS NOT MATERIALIZED (
    SELECT * FROM _rfair_design_effects('_rfair_at_3_lag_sums')
)

SELECT * FROM (
WITH _rfair_at_3_cluster_robust_variance AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_robust_variance('_rfair_at_3_lifts', '_rfair_at_3_item_power_sums', '_rfair_at_3_reviewer_powers', '_rfair_at_3_unit_sums', '_rfair_at_3_design_effects')
)

SELECT * FROM (
WITH _rfair_at_3_reading_tests AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reading_tests('_rfair_at_3_lifts', '_rfair_at_3_permutation_test', '_rfair_at_3_cluster_randomisation_test', '_rfair_at_3_cluster_robust_variance')
)

SELECT * FROM (
WITH _rfair_at_3_tests AS MATERIALIZED (
    SELECT * FROM _rfair_tests('_rfair_at_3_reading_tests', totals IS NOT NULL)
)

SELECT * FROM (
SELECT * FROM _rfair_shallow_tests('_rfair_at_3_tests', 3)))))))))))))))))))))))))))) UNION ALL (WITH _rfair_at_10_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, 10)
)

SELECT * FROM (
WITH _rfair_at_10_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_10_tied', '_rfair_the_traffic', attention, 10, FALSE)
)

SELECT * FROM (
WITH _rfair_at_10_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_at_10_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, 10, FALSE, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_at_10_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_at_10_item_rows', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_at_10_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_at_10_tied', '_rfair_the_traffic', attention, 10, FALSE)
)

SELECT * FROM (
WITH _rfair_at_10_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_at_10_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL, 10)
)

SELECT * FROM (
WITH _rfair_at_10_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_at_10_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_at_10_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_at_10_lists', '_rfair_the_query_rows', '_rfair_at_10_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_at_10_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_at_10_counted_rows', '_rfair_at_10_lists', '_rfair_at_10_weights')
)

SELECT * FROM (
WITH _rfair_at_10_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_at_10_query_sums')
)

SELECT * FROM (
WITH _rfair_at_10_permutation_test AS MATERIALIZED (
    SELECT * FROM _rfair_permutation_test('_rfair_at_10_lifts', '_rfair_the_query_rows', '_rfair_at_10_attention_sums', pooled)
)

SELECT * FROM (
WITH _rfair_at_10_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_at_10_counted_rows', '_rfair_at_10_weights', '_rfair_at_10_lifts')
)

SELECT * FROM (
WITH _rfair_at_10_item_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_item_power_sums('_rfair_at_10_cells', '_rfair_at_10_lifts')
)

SELECT * FROM (
WITH _rfair_at_10_weighted_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_reviews('_rfair_at_10_exposed_reviews', '_rfair_at_10_cells')
)

SELECT * FROM (
WITH _rfair_at_10_units AS MATERIALIZED (
    SELECT * FROM _rfair_units('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_10_tied', '_rfair_the_traffic', attention, 10, FALSE, '_rfair_at_10_cells', '_rfair_the_repeats')
)

SELECT * FROM (
WITH _rfair_at_10_reviewer_terms AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_terms('_rfair_at_10_weighted_reviews', '_rfair_at_10_units')
)

SELECT * FROM (
WITH _rfair_at_10_reviewer_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_reviewer_power_sums('_rfair_at_10_reviewer_terms', '_rfair_at_10_lifts')
)

SELECT * FROM (
WITH _rfair_at_10_hidden_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_power_sums('_rfair_at_10_cells', '_rfair_at_10_lifts')
)

SELECT * FROM (
WITH _rfair_at_10_reviewer_powers AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_powers('_rfair_at_10_reviewer_power_sums', '_rfair_at_10_hidden_power_sums', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_at_10_cluster_randomisation_test AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_randomisation_test('_rfair_at_10_lifts', '_rfair_at_10_item_power_sums', '_rfair_at_10_reviewer_powers')
)

SELECT * FROM (
WITH _rfair_at_10_unit_sums AS MATERIALIZED (
    SELECT * FROM _rfair_unit_sums('_rfair_at_10_units')
)

SELECT * FROM (
WITH _rfair_at_10_lag_sums AS MATERIALIZED (
    SELECT * FROM _rfair_lag_sums('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_at_10_tied', '_rfair_the_traffic', attention, 10, FALSE, '_rfair_at_10_cells')
)

SELECT * FROM (
WITH _rfair_at_10_design_effects AS NOT MATERIALIZED (
    SELECT * FROM _rfair_design_effects('_rfair_at_10_lag_sums')
)

SELECT * FROM (
WITH _rfair_at_10_cluster_robust_variance AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_robust_variance('_rfair_at_10_lifts', '_rfair_at_10_item_power_sums', '_rfair_at_10_reviewer_powers', '_rfair_at_10_unit_sums', '_rfair_at_10_design_effects')
)

SELECT * FROM (
WITH _rfair_at_10_reading_tests AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reading_tests('_rfair_at_10_lifts', '_rfair_at_10_permutation_test', '_rfair_at_10_cluster_randomisation_test', '_rfair_at_10_cluster_robust_variance')
)

SELECT * FROM (
WITH _rfair_at_10_tests AS MATERIALIZED (
    SELECT * FROM _rfair_tests('_rfair_at_10_reading_tests', totals IS NOT NULL)
)

SELECT * FROM (
SELECT * FROM _rfair_shallow_tests('_rfair_at_10_tests', 10))))))))))))))))))))))))))))
)

SELECT * FROM (
WITH _rfair_the_held_sums AS MATERIALIZED (
    SELECT * FROM _rfair_held_sums('_rfair_the_lengths', CASE WHEN source != 'rfair_ranked' OR items::VARCHAR != 'rfair_items' THEN items END, coalesce(items_key, item_id), review_count)
)

SELECT * FROM (
WITH _rfair_the_cut_lists AS MATERIALIZED (
    SELECT * FROM _rfair_cut_lists('_rfair_the_held_sums', complete, '_rfair_the_coverage', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_cut_offs AS NOT MATERIALIZED (
    SELECT * FROM _rfair_cut_offs('_rfair_the_positions', '_rfair_the_query_rows', queries, NULL, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), '_rfair_the_coverage', totals IS NOT NULL)
)

SELECT * FROM (
SELECT * FROM _rfair_profile('_rfair_the_depth_sums', '_rfair_the_tests', '_rfair_the_shallow_tests', '_rfair_the_cut_lists', '_rfair_the_cut_offs', alpha, min_effect, min_reviews, slice_by IS NOT NULL))))))))))))))))))))))))))))))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_profile IS 'The lift at the depths 1, 3, 10 and whole lists, with counts of reviews';

-- reviews:  item_id  position  side
--           B1       1         X
--           B1       2         Y
--           B1       3         X
--           B1       4         Y
--           B2       1         Y
--           B2       2         Y
--           B2       3         X
--           B2       4         X
--
-- queries:  query  item_id  position
--           Q      B1       1
--           Q      B2       2
--
-- FROM rfair_query_fairness('reviews', 'side', 'queries');
--
--   group_by  query  group_name  items  exp_avg  exp_ratio  treat_ratio  wre
--   side      Q      X           2      0.5218   0.6399     NULL         NULL
--   side      Q      Y           2      0.5227   0.6409     NULL         NULL
CREATE OR REPLACE MACRO rfair_query_fairness(
    source, group_by, queries,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    complete := FALSE,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL,
    "normalize" := 'count',
    with_wre := TRUE
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, NULL, NULL), pooled, query_weight, ties, FALSE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('slice_by', slice_by, FALSE)], queries, '_rfair_the_query_rows', TRUE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, FALSE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', FALSE, attention, _rfair_cut_off(top_k, NULL, NULL))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, NULL, NULL), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_the_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, _rfair_cut_off(top_k, NULL, NULL), with_wre, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_the_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_the_item_rows', '_rfair_the_slices', NULL, false)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, NULL, NULL), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', NULL, false, _rfair_cut_off(top_k, NULL, NULL))
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, NULL, NULL), pooled)
)

SELECT * FROM (
WITH _rfair_the_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_the_counted_rows', '_rfair_the_lists', '_rfair_the_weights')
)

SELECT * FROM (
SELECT * FROM _rfair_query_level('_rfair_the_query_sums', '_rfair_the_query_rows', "normalize", pooled, slice_by IS NOT NULL)))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_query_fairness IS 'The item-level measures of each group, weighted over each query';

-- reviews:  item_id  votes  stars
--           B1       2      5
--           B1       7      1
--
-- FROM rfair_ranking('reviews', 'stars > 3 AS happy', order_by := 'votes DESC') ORDER BY position;
--
--   item_id  position  utility  happy  votes  stars  source_row  tie_first  tie_last
--   B1       1         NULL     false  7      1      2           1          1
--   B1       2         NULL     true   2      5      1           2          2
CREATE OR REPLACE MACRO rfair_ranking(
    source, group_by,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL
) AS TABLE
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [{'name': 'whole', 'sql': '_rfair_whole_row'}, {'name': 'author', 'sql': '_rfair_person'}], NULL, NULL, FALSE, items, items_key, snapshot, exposure, TRUE, position_column, review_id, keep_repeats, ties, TRUE)
),

_rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
),

_rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
),

_rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
),

_rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
),

_rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
),

_rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
),

_rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, NULL, NULL)
),

_rfair_verified AS (
    SELECT
        *,
        coalesce(tie_first, position) AS shares_from,
        coalesce(tie_last, position) AS shares_to
    FROM _rfair_the_ranked_reviews
    WHERE (SELECT verified.is_valid FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups) AS verified)
)

SELECT * FROM query(concat(
    CASE
        WHEN list_has_any(list_transform(_rfair_groupings(group_by), lambda each: lower(each['name'])), ['item_id', 'position', 'utility', 'source_row'])
            THEN error('A group cannot be named item_id, position, utility or source_row. Add: AS label')
    END,
    'SELECT _rfair_row.item_id, _rfair_row.position, _rfair_row.utility',
    list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: concat(', _rfair_row.group_', number, ' AS "', replace(each['name'], '"', '""'), '"')), 'string_agg', ''),
    $$, COLUMNS(lambda name: lower(name) NOT IN (''$$,
    list_aggregate(list_transform(list_transform(_rfair_groupings(group_by), lambda each: lower(each['name'])) || list_transform(list_filter([
    {'name': 'reviewer_id', 'sql': CASE WHEN reviewer_id != 'reviewer_id' OR snapshot IS NOT NULL THEN 'author' END},
    {'name': 'snapshot', 'sql': CASE WHEN snapshot IS NOT NULL THEN 'snapshot' END},
    {'name': 'exposure', 'sql': CASE WHEN exposure IS NOT NULL THEN 'observed' END},
    {'name': 'tie_first', 'sql': 'shares_from'},
    {'name': 'tie_last', 'sql': 'shares_to'}
], lambda each: each['sql'] IS NOT NULL), lambda each: each['name']), lambda each, number: ', ''' || replace(each, '''', '''''') || ''''), 'string_agg', ''),
    $$) AND NOT regexp_full_match(
        name, '(?i)item_id|position|utility|_rfair_.*|rowid|(rowid|source_row|filename)[_:]1'
    ))$$,
    list_aggregate(list_transform(list_filter([
    {'name': 'reviewer_id', 'sql': CASE WHEN reviewer_id != 'reviewer_id' OR snapshot IS NOT NULL THEN 'author' END},
    {'name': 'snapshot', 'sql': CASE WHEN snapshot IS NOT NULL THEN 'snapshot' END},
    {'name': 'exposure', 'sql': CASE WHEN exposure IS NOT NULL THEN 'observed' END},
    {'name': 'tie_first', 'sql': 'shares_from'},
    {'name': 'tie_last', 'sql': 'shares_to'}
], lambda each: each['sql'] IS NOT NULL), lambda each, number: concat(', _rfair_row.', each['sql'], ' AS ', each['name'])), 'string_agg', ''),
    ' FROM (SELECT _rfair_verified AS _rfair_row, unnest(whole) FROM _rfair_verified)'
));

COMMENT ON MACRO TABLE rfair_ranking IS 'Each review with its position and groups, as a source for the other macros';

-- reviews:  item_id  position  side
--           B1       1         X
--           B1       2         Y
--           B1       3         Y
--
-- policy:  group_by  group_name  keep   factor  cap  seed  draw
--          side      X           order  1000    1    0     1
--          side      Y           order  1       1    0     1
--
-- FROM rfair_rerank('reviews', 'side', 'policy');
--
--   item_id  position  previous_position  side  source_row
--   B1       1         2                  Y     2
--   B1       2         1                  X     1
--   B1       3         3                  Y     3
CREATE OR REPLACE MACRO rfair_rerank(
    source, group_by, policy,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    slice_by := NULL
) AS TABLE
WITH _rfair_moved AS (
        WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('slice_by', slice_by, FALSE)] || [{'name': 'whole', 'sql': '_rfair_whole_row'}], NULL, NULL, FALSE, items, items_key, snapshot, NULL, TRUE, position_column, review_id, keep_repeats, ties, FALSE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, NULL, NULL)
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_named_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_named_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_policy_rows AS MATERIALIZED (
    SELECT * FROM _rfair_policy_rows(policy, list_transform(_rfair_groupings(group_by), lambda each: each['name']), array_to_string(list_transform(_rfair_groupings(slice_by), lambda each: each['name']), ', '))
)

SELECT * FROM (
SELECT * FROM _rfair_reranked('_rfair_the_named_reviews', '_rfair_the_slices', '_rfair_the_policy_rows', list_transform(_rfair_groupings(group_by), lambda each: each['name']))))))))))))))
)

-- A column whose name is taken gets a suffix. So goes the source's position, or a group that is a column.
-- The source's ties are those of the order before.
SELECT COLUMNS(lambda name: NOT list_contains(
    ['item_id_1', 'position_1', 'previous_position_1', 'source_row_1', 'rowid', 'rowid_1', 'tie_first', 'tie_last']
    || list_transform(_rfair_groupings(group_by), lambda each: lower(each['name']) || '_1'),
    replace(lower(name), ':', '_')
))
FROM query(
    'SELECT item_id, position, previous_position, unnest(whole)'
    || list_aggregate(list_transform(_rfair_groupings(group_by), lambda each, number: concat(', group_', number, ' AS "', replace(each['name'], '"', '""'), '"')), 'string_agg', '')
    || ' FROM _rfair_moved AS moved ORDER BY moved.item_id, moved.snapshot, moved.position'
);

COMMENT ON MACRO TABLE rfair_rerank IS 'The rows in the order that a policy gives them';

-- Each of 100 items has ten reviews. Those at the top matter most to a lift, so they are the likeliest to be drawn.
--
-- WITH reviews AS (
--     SELECT *, 10 * item_id + position AS review_id FROM range(100) AS items (item_id), range(1, 11) AS t (position)
-- )
-- SELECT count(label) AS labelled, min(chance) AS least, max(chance) AS most FROM rfair_sample('reviews', 200);
--
--   labelled  least  most
--   0         0.164  0.320
CREATE OR REPLACE MACRO rfair_sample(
    source, size,
    queries := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    review_id := NULL,
    keep_repeats := FALSE,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL,
    guess := NULL,
    seed := 0
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled, query_weight, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, '1', item_id, reviewers, reviewer_id, reviewers_key, order_by, NULL, [_rfair_carried('guess', guess, FALSE)] || [_rfair_carried('slice_by', NULL, FALSE)] || [{'name': 'review_key', 'sql': _rfair_review_key_sql(review_id, item_id)}], queries, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', NULL, false, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_the_weighted_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_ranking('_rfair_the_exposed_ranking', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', ['all'])
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', 1000)
)

SELECT * FROM (
WITH _rfair_the_worths AS MATERIALIZED (
    SELECT * FROM _rfair_worths('_rfair_the_weighted_ranking', '_rfair_the_validated')
)

SELECT * FROM (
WITH _rfair_the_drawn AS MATERIALIZED (
    SELECT * FROM _rfair_drawn('_rfair_the_worths', size, seed)
)

SELECT * FROM (
SELECT * FROM _rfair_sample('_rfair_the_drawn', source, item_id, review_id, [order_by, position_column, exposure, guess]::VARCHAR[])))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_sample IS 'A sample of reviews to label, drawn so that few labels estimate a lift well';

-- Each of 100 items shows an X above a Y.
--
-- WITH reviews AS (FROM range(100) AS items (item_id), (VALUES (1, 'X'), (2, 'Y')) AS t (position, side))
-- SELECT group_name, exposure_lift, chance_low, chance_high, verdict FROM rfair_summary('reviews', 'side');
--
--   group_name  exposure_lift  chance_low  chance_high  verdict
--   X           1.226          0.956       1.044        over-exposed
--   Y           0.774          0.956       1.044        under-exposed
CREATE OR REPLACE MACRO rfair_summary(
    source, group_by,
    queries := NULL,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    complete := FALSE,
    top_items := NULL,
    item_attention := NULL,
    pooled := FALSE,
    query_weight := NULL,
    totals := NULL,
    review_count := NULL,
    alpha := 0.05,
    min_effect := 0.05,
    min_reviews := 20,
    "normalize" := 'count',
    with_wre := TRUE,
    with_interval := TRUE
) AS TABLE
    WITH _rfair_the_query_rows AS MATERIALIZED (
    SELECT * FROM _rfair_query_rows(queries, item_attention, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled, query_weight, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('slice_by', slice_by, FALSE)] || list_transform(['rfair_review_count', 'rfair_complete', 'rfair_system'], lambda own: _rfair_carried(own, NULL, TRUE)), queries, '_rfair_the_query_rows', FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, TRUE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, queries, '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', TRUE, attention, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', queries IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_item_rows AS MATERIALIZED (
    SELECT * FROM _rfair_item_rows('_rfair_the_exposed_reviews', '_rfair_the_positions', '_rfair_the_slices', attention, _rfair_cut_off(top_k, attention, 15), with_wre, '_rfair_wre')
)

SELECT * FROM (
WITH _rfair_the_total_rows AS MATERIALIZED (
    SELECT * FROM _rfair_total_rows(totals, item_id, snapshot, items, items_key, review_count, group_by, NULL)
)

SELECT * FROM (
WITH _rfair_the_lengths AS MATERIALIZED (
    SELECT * FROM _rfair_lengths('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_total_lists AS MATERIALIZED (
    SELECT * FROM _rfair_total_lists('_rfair_the_total_rows', '_rfair_the_lengths')
)

SELECT * FROM (
WITH _rfair_the_coverage AS MATERIALIZED (
    SELECT * FROM _rfair_coverage('_rfair_the_total_lists', '_rfair_the_total_rows')
)

SELECT * FROM (
WITH _rfair_the_hidden_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_reviews('_rfair_the_total_rows', '_rfair_the_total_lists', '_rfair_the_coverage', '_rfair_the_grouped_reviews', '_rfair_the_group_names', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_counted_rows AS NOT MATERIALIZED (
    SELECT * FROM _rfair_counted_rows('_rfair_the_item_rows', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_exposed_ranking AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_ranking('_rfair_the_ranked_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_lists AS MATERIALIZED (
    SELECT * FROM _rfair_lists('_rfair_the_exposed_ranking', '_rfair_the_lengths', '_rfair_the_slices', '_rfair_the_hidden_reviews', totals IS NOT NULL, _rfair_cut_off(top_k, attention, 15))
)

SELECT * FROM (
WITH _rfair_the_attention_sums AS MATERIALIZED (
    SELECT * FROM _rfair_attention_sums('_rfair_the_lists', '_rfair_the_query_rows')
)

SELECT * FROM (
WITH _rfair_the_weights AS MATERIALIZED (
    SELECT * FROM _rfair_weights('_rfair_the_lists', '_rfair_the_query_rows', '_rfair_the_attention_sums', queries, _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), pooled)
)

SELECT * FROM (
WITH _rfair_the_query_sums AS MATERIALIZED (
    SELECT * FROM _rfair_query_sums('_rfair_the_counted_rows', '_rfair_the_lists', '_rfair_the_weights')
)

SELECT * FROM (
WITH _rfair_the_lifts AS MATERIALIZED (
    SELECT * FROM _rfair_lifts('_rfair_the_query_sums')
)

SELECT * FROM (
WITH _rfair_the_permutation_test AS MATERIALIZED (
    SELECT * FROM _rfair_permutation_test('_rfair_the_lifts', '_rfair_the_query_rows', '_rfair_the_attention_sums', pooled)
)

SELECT * FROM (
WITH _rfair_the_cells AS MATERIALIZED (
    SELECT * FROM _rfair_cells('_rfair_the_counted_rows', '_rfair_the_weights', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_item_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_item_power_sums('_rfair_the_cells', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_weighted_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_weighted_reviews('_rfair_the_exposed_reviews', '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_repeats AS MATERIALIZED (
    SELECT * FROM _rfair_repeats('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_units AS MATERIALIZED (
    SELECT * FROM _rfair_units('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL, '_rfair_the_cells', '_rfair_the_repeats')
)

SELECT * FROM (
WITH _rfair_the_reviewer_terms AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_terms('_rfair_the_weighted_reviews', '_rfair_the_units')
)

SELECT * FROM (
WITH _rfair_the_reviewer_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_reviewer_power_sums('_rfair_the_reviewer_terms', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_hidden_power_sums AS MATERIALIZED (
    SELECT * FROM _rfair_hidden_power_sums('_rfair_the_cells', '_rfair_the_lifts')
)

SELECT * FROM (
WITH _rfair_the_reviewer_powers AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reviewer_powers('_rfair_the_reviewer_power_sums', '_rfair_the_hidden_power_sums', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_cluster_randomisation_test AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_randomisation_test('_rfair_the_lifts', '_rfair_the_item_power_sums', '_rfair_the_reviewer_powers')
)

SELECT * FROM (
WITH _rfair_the_unit_sums AS MATERIALIZED (
    SELECT * FROM _rfair_unit_sums('_rfair_the_units')
)

SELECT * FROM (
WITH _rfair_the_lag_sums AS MATERIALIZED (
    SELECT * FROM _rfair_lag_sums('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL, '_rfair_the_cells')
)

SELECT * FROM (
WITH _rfair_the_design_effects AS NOT MATERIALIZED (
    SELECT * FROM _rfair_design_effects('_rfair_the_lag_sums')
)

SELECT * FROM (
WITH _rfair_the_cluster_robust_variance AS MATERIALIZED (
    SELECT * FROM _rfair_cluster_robust_variance('_rfair_the_lifts', '_rfair_the_item_power_sums', '_rfair_the_reviewer_powers', '_rfair_the_unit_sums', '_rfair_the_design_effects')
)

SELECT * FROM (
WITH _rfair_the_reading_tests AS NOT MATERIALIZED (
    SELECT * FROM _rfair_reading_tests('_rfair_the_lifts', '_rfair_the_permutation_test', '_rfair_the_cluster_randomisation_test', '_rfair_the_cluster_robust_variance')
)

SELECT * FROM (
WITH _rfair_the_tests AS MATERIALIZED (
    SELECT * FROM _rfair_tests('_rfair_the_reading_tests', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_held_sums AS MATERIALIZED (
    SELECT * FROM _rfair_held_sums('_rfair_the_lengths', CASE WHEN source != 'rfair_ranked' OR items::VARCHAR != 'rfair_items' THEN items END, coalesce(items_key, item_id), review_count)
)

SELECT * FROM (
WITH _rfair_the_cut_lists AS MATERIALIZED (
    SELECT * FROM _rfair_cut_lists('_rfair_the_held_sums', complete, '_rfair_the_coverage', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_cut_offs AS NOT MATERIALIZED (
    SELECT * FROM _rfair_cut_offs('_rfair_the_positions', '_rfair_the_query_rows', queries, _rfair_cut_off(top_k, attention, 15), _rfair_cut_off(top_items, item_attention, CASE WHEN queries IS NOT NULL THEN 100 END), '_rfair_the_coverage', totals IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_verdicts AS MATERIALIZED (
    SELECT * FROM _rfair_verdicts('_rfair_the_tests', '_rfair_the_query_sums', '_rfair_the_query_rows', '_rfair_the_cut_lists', '_rfair_the_cut_offs', "normalize", pooled, alpha, min_effect, min_reviews)
)

SELECT * FROM (
SELECT * FROM _rfair_summary('_rfair_the_verdicts', slice_by IS NOT NULL, with_interval)))))))))))))))))))))))))))))))))))))))))))))))))));

COMMENT ON MACRO TABLE rfair_summary IS 'Exposure lift of each group, its parts, and whether it is more than chance';

-- reviews:  item_id  position  side  utility
--           B1       1         X     1
--           B1       2         Y     3
--
-- FROM rfair_wre_pairs('reviews', 'side');
--
--   group_by  item_id  group_name  other_group  wre
--   side      B1       X           Y             1.0
--   side      B1       Y           X            -1.0
CREATE OR REPLACE MACRO rfair_wre_pairs(
    source, group_by,
    item_id := 'item_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    items := NULL,
    items_key := NULL,
    snapshot := NULL,
    exposure := NULL,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    complete := FALSE
) AS TABLE
    WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, item_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('slice_by', slice_by, FALSE)], NULL, NULL, FALSE, items, items_key, snapshot, exposure, FALSE, position_column, review_id, keep_repeats, ties, FALSE)
)

SELECT * FROM (
WITH _rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
)

SELECT * FROM (
WITH _rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
)

SELECT * FROM (
WITH _rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
)

SELECT * FROM (
WITH _rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
)

SELECT * FROM (
WITH _rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, item_id, reviewer_id, reviewers, reviewers_key, items, items_key, NULL, NULL)
)

SELECT * FROM (
WITH _rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
)

SELECT * FROM (
WITH _rfair_the_grouped_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
)

SELECT * FROM (
WITH _rfair_the_positions AS MATERIALIZED (
    SELECT * FROM _rfair_positions('_rfair_the_ranked_reviews')
)

SELECT * FROM (
WITH _rfair_the_tied AS MATERIALIZED (
    SELECT * FROM _rfair_tied('_rfair_the_ranked_reviews', FALSE, attention, _rfair_cut_off(top_k, NULL, NULL))
)

SELECT * FROM (
WITH _rfair_the_traffic AS MATERIALIZED (
    SELECT * FROM _rfair_traffic('_rfair_the_ranked_reviews', FALSE)
)

SELECT * FROM (
WITH _rfair_the_exposed_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_exposed_reviews('_rfair_the_grouped_reviews', '_rfair_the_positions', '_rfair_the_tied', '_rfair_the_traffic', attention, _rfair_cut_off(top_k, NULL, NULL), _rfair_cut_off(top_k, NULL, NULL) IS NOT NULL)
)

SELECT * FROM (
WITH _rfair_the_slices AS MATERIALIZED (
    SELECT * FROM _rfair_slices('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
)

SELECT * FROM (
SELECT * FROM _rfair_pairs('_rfair_the_exposed_reviews', '_rfair_the_slices', '_rfair_wre', slice_by IS NOT NULL, snapshot IS NOT NULL))))))))))))))));

COMMENT ON MACRO TABLE rfair_wre_pairs IS 'WRE between each two groups in each item';

-- The source of a flat metric under fixed names, read and checked as for every other measure:
-- ranking_id, position, candidate_id, group_name, utility, clicks, query_id, slice_by, exposure, is_shown.
CREATE OR REPLACE MACRO _rfair_flat_input(
    source, group_by, ranking_id, reviewers, reviewer_id, reviewers_key, order_by, position_column, ties, utility, review_id, keep_repeats, max_groups,
    top_k, attention, candidate_id, clicks, query_id, slice_by
) AS TABLE
WITH _rfair_the_ranked_reviews AS MATERIALIZED (
    SELECT * FROM _rfair_ranked_reviews(source, group_by, ranking_id, reviewers, reviewer_id, reviewers_key, order_by, utility, [_rfair_carried('candidate_id', candidate_id, TRUE), _rfair_carried('clicks', clicks, TRUE), _rfair_carried('query_id', query_id, TRUE), _rfair_carried('slice_by', slice_by, FALSE)] || [_rfair_carried('rfair_system', NULL, TRUE)], NULL, NULL, FALSE, NULL, NULL, NULL, NULL, FALSE, position_column, review_id, keep_repeats, ties, FALSE)
),

_rfair_the_labelled_reviews AS NOT MATERIALIZED (
    SELECT * FROM _rfair_labelled_reviews('_rfair_the_ranked_reviews')
),

_rfair_the_spelling_sums AS MATERIALIZED (
    SELECT * FROM _rfair_spelling_sums('_rfair_the_labelled_reviews', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
),

_rfair_the_group_names AS MATERIALIZED (
    SELECT * FROM _rfair_group_names('_rfair_the_spelling_sums')
),

_rfair_the_repeated_positions AS MATERIALIZED (
    SELECT * FROM _rfair_repeated_positions('_rfair_the_ranked_reviews', order_by IS NULL)
),

_rfair_the_order_keys AS MATERIALIZED (
    SELECT * FROM _rfair_order_keys('_rfair_the_ranked_reviews', order_by)
),

_rfair_the_order_problems AS MATERIALIZED (
    SELECT * FROM _rfair_order_problems('_rfair_the_order_keys')
),

_rfair_the_mismatches AS MATERIALIZED (
    SELECT * FROM _rfair_mismatches(source, ranking_id, reviewer_id, reviewers, reviewers_key, NULL, NULL, NULL, NULL)
),

_rfair_the_validated AS MATERIALIZED (
    SELECT * FROM _rfair_validated('_rfair_the_group_names', '_rfair_the_repeated_positions', '_rfair_the_order_problems', '_rfair_the_mismatches', max_groups)
),

_rfair_flat_ranked AS NOT MATERIALIZED (
    -- Each snapshot is a ranking of its own.
    SELECT
        *,
        COLUMNS([CASE WHEN len(list_filter(*, lambda name: regexp_full_match(name, 'rfair_snapshot[_:]1'))) > 0 THEN 'in_snapshot' ELSE 'item_id' END]) AS list_id
    FROM (
        SELECT
            *,
            concat(item_id, ' ', snapshot) AS in_snapshot
        FROM _rfair_grouped_reviews('_rfair_the_labelled_reviews', '_rfair_the_group_names', '_rfair_the_validated', list_transform(_rfair_groupings(group_by), lambda each: each['name']))
    )
    WHERE
            CASE WHEN starts_with(group_name, 'not labelled past position ') AND TRUE THEN error(concat('The group ', group_by, ' has labels for the first ', group_name[28:], ' reviews of each item only. Lifts and flat metrics count every review: infer it again without top_k (--infer-top-k). For the item and query levels, pass top_k := ', group_name[28:], '.')) ELSE TRUE END
        AND CASE WHEN position IS NULL THEN error(concat('NULL position: ', 'in ranking ', item_id, '. Give every row a position, or rank with order_by.')) ELSE TRUE END
),

_rfair_flat_systems AS (
    SELECT * FROM _rfair_require_one_system('_rfair_the_ranked_reviews', slice_by IS NOT NULL)
),

-- In a join with the rows, the model could read their columns.
_rfair_flat_curve AS (
    SELECT * FROM _rfair_attention(
        '_rfair_flat_ranked', _rfair_flat_attention(attention), top_k, 'attention', 'top_k'
    )
)

SELECT
    ranked.list_id AS ranking_id,
    ranked.position,
    CASE WHEN suffix(typeof(ranked.candidate_id), ']') THEN error(
        'candidate_id holds lists, and each candidate needs a row. Unnest them first, as in: SELECT * EXCLUDE (shown), '
        || 'unnest(shown) AS candidate_id, generate_subscripts(shown, 1) AS position FROM rankings'
    ) ELSE ranked.candidate_id END AS candidate_id,
    ranked.group_name,
    ranked.utility,
    ranked.clicks::DOUBLE AS clicks,
    ranked.query_id,
    ranked.slice_by,
    curve.exposure,
    curve.shown AS is_shown
FROM _rfair_flat_ranked AS ranked
INNER JOIN _rfair_flat_curve AS curve ON ranked.position = curve.position
WHERE (SELECT systems.is_valid FROM _rfair_flat_systems AS systems);

-- rankings:  ranking_id  position  team
--            1           1         A
--            1           2         B
--            1           3         A
--
-- FROM rfair_group_metrics('rankings', 'team', metric := ['EXP', 'ARP']);
--
--   metric  group_name  value
--   EXP     A           0.75
--   EXP     B           0.63
--   ARP     A           0.5
--   ARP     B           0.5
CREATE OR REPLACE MACRO rfair_group_metrics(
    source, group_by,
    ranking_id := 'ranking_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    candidate_id := NULL,
    clicks := NULL,
    candidates := NULL,
    membership := NULL,
    query_id := NULL,
    judgments := NULL,
    metric := NULL,
    p := 0.1,
    decay := 0.9,
    stop := 0.0,
    target := NULL,
    pooling := 'mean',
    per_ranking := FALSE,
    per_query := FALSE
) AS TABLE
WITH _rfair_flat_catalog AS MATERIALIZED (
        SELECT * FROM _rfair_flat_candidates(candidates, candidate_id, group_by, membership)
    ),

    _rfair_flat_judged AS MATERIALIZED (
        SELECT * FROM _rfair_flat_judgments(judgments)
    ),

    _rfair_flat_read AS MATERIALIZED (
        SELECT * FROM _rfair_flat_input(
            source,
            -- With candidates, the groups are theirs.
            CASE WHEN candidates IS NULL THEN _rfair_flat_group_sql(group_by) ELSE '0' END,
            ranking_id, reviewers, reviewer_id, reviewers_key, order_by, position_column, ties, utility, review_id, keep_repeats, max_groups, _rfair_cut_off(top_k, NULL, NULL),
            attention, candidate_id, clicks,
            -- A column of this name must not disturb a call that has no use for queries.
            CASE
                WHEN judgments IS NOT NULL OR per_query OR list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL'])
                    THEN query_id::VARCHAR
                ELSE 'NULL::BOOLEAN'
            END,
            slice_by
        )
    ),

    _rfair_flat_rankings AS MATERIALIZED (
        SELECT * FROM _rfair_flat_scoped(
            '_rfair_flat_read', '_rfair_flat_judged', judgments IS NOT NULL, slice_by IS NOT NULL,
            per_ranking, per_query
        )
    ),

    _rfair_flat_topics AS (
        SELECT scope, topic, slice, query_key, count(*) AS samples
        FROM _rfair_flat_rankings
        WHERE is_counted
        GROUP BY scope, topic, slice, query_key
    ),

    _rfair_flat_rows AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_judged_rows(
            '_rfair_flat_read', '_rfair_flat_rankings', '_rfair_flat_judged', judgments IS NOT NULL
        )
    ),

    _rfair_flat_members AS NOT MATERIALIZED (
        SELECT
            ranked.* EXCLUDE (group_name),
            CASE WHEN candidates IS NULL THEN ranked.group_name ELSE listed.group_name END AS group_name,
            coalesce(listed.weight, 1) AS weight
        FROM _rfair_flat_rows AS ranked
        LEFT JOIN _rfair_flat_catalog AS listed
            ON candidates IS NOT NULL AND ranked.candidate_key = listed.candidate_key
    ),

    _rfair_flat_shown AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_members WHERE is_shown
    ),

    _rfair_flat_counted AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_members WHERE is_counted
    ),

    _rfair_flat_pools AS (
        SELECT * FROM _rfair_flat_topic_pools(
            '_rfair_flat_rows', '_rfair_flat_topics', '_rfair_flat_judged', judgments IS NOT NULL
        )
    ),

    _rfair_flat_pool_members AS (
        SELECT * FROM _rfair_flat_grouped('_rfair_flat_pools', '_rfair_flat_rows', '_rfair_flat_catalog', candidates IS NOT NULL)
    ),

    _rfair_flat_targets AS (
        SELECT * FROM _rfair_flat_target_shares(
            '_rfair_flat_topics', '_rfair_flat_members', '_rfair_flat_pool_members', '_rfair_flat_catalog', target::MAP (VARCHAR, DOUBLE),
            judgments IS NULL AND candidates IS NOT NULL
        )
    ),

    _rfair_flat_sizes AS (
        SELECT * FROM _rfair_flat_group_sizes(
            '_rfair_flat_rows', '_rfair_flat_rankings', '_rfair_flat_catalog', candidates IS NOT NULL, pooling
        )
    ),

        _rfair_flat_of_options AS (
        SELECT 1 AS step, * FROM _rfair_flat_option_faults(
            _rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'Skew', 'rND', 'rKL'], group_by, candidates, per_ranking, per_query,
            attention, clicks, p, decay, stop, pooling, NULL, target::MAP (VARCHAR, DOUBLE), judgments, membership
        )
    ),

    _rfair_flat_of_rows AS (
        SELECT 2 AS step, * FROM _rfair_flat_row_faults(
            '_rfair_flat_read', '_rfair_flat_rankings', candidates IS NULL AND group_by IS NOT NULL
        )
    ),

    _rfair_flat_of_catalog AS (
        SELECT 3 AS step, * FROM _rfair_flat_candidate_faults(
            '_rfair_flat_read', '_rfair_flat_catalog', membership IS NOT NULL, max_groups
        )
    ),

    _rfair_flat_of_judgments AS (
        SELECT 4 AS step, * FROM _rfair_flat_judgment_faults(
            '_rfair_flat_read', '_rfair_flat_rankings', '_rfair_flat_judged'
        )
    ),

    _rfair_flat_of_own_pools AS (
        SELECT 5 AS step, * FROM _rfair_flat_own_pool_faults(
            '_rfair_flat_rows', '_rfair_flat_topics', list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL'])
        )
    ),

    _rfair_flat_of_pool_groups AS (
        SELECT 6 AS step, concat(
            'Candidate ', min(candidate_key), ' is judged, but its group is not known. Pass candidates, ',
            'with a row for every judged candidate.'
        ) AS message
        FROM _rfair_flat_pool_members AS pool
        WHERE
            group_name IS NULL
            AND (pool.utility > 0 OR judgments IS NOT NULL AND target IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['NDKL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) OR list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['GroupEED', 'GroupEER', 'GroupEEL']))
        HAVING count(*) > 0
    ),

    _rfair_flat_of_target AS (
        SELECT 7 AS step, * FROM _rfair_flat_target_faults('_rfair_flat_shown', target::MAP (VARCHAR, DOUBLE))
    ),

    _rfair_flat_faults AS (
        SELECT * FROM query(concat(
        'FROM _rfair_flat_of_options UNION ALL BY NAME FROM _rfair_flat_of_rows'
        , CASE WHEN candidates IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_catalog' END
        , CASE WHEN judgments IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_judgments' END
        , CASE WHEN judgments IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) THEN ' UNION ALL BY NAME FROM _rfair_flat_of_own_pools' END
        , CASE WHEN judgments IS NOT NULL AND target IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['NDKL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) OR judgments IS NOT NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['EXPU', 'EXPRU', 'ERBR', 'GroupEED', 'GroupEER', 'GroupEEL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_of_pool_groups' END
        , CASE WHEN target IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_target' END
    ))
    ),

    _rfair_flat_verified AS (
        SELECT CASE WHEN count(*) > 0 THEN error(min([step::VARCHAR, message])[2]) ELSE TRUE END AS is_valid
        FROM _rfair_flat_faults
    ),

    _rfair_flat_wanted AS MATERIALIZED (
        SELECT * FROM _rfair_flat_possible(
            '_rfair_flat_rows', '_rfair_flat_catalog', _rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), metric IS NOT NULL,
            utility IS NOT NULL AND judgments IS NULL, clicks IS NOT NULL, judgments IS NOT NULL
        )
        WHERE (SELECT verified.is_valid FROM _rfair_flat_verified AS verified)
    ),

_rfair_flat_summed AS (
        SELECT * FROM _rfair_flat_sums('_rfair_flat_shown', '_rfair_flat_sizes', p::DOUBLE, decay::DOUBLE) AS sums
        WHERE judgments IS NULL OR NOT list_contains(['EXPU', 'EXPRU', 'ERBR'], sums.metric)
    ),

    _rfair_flat_seen AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_counted WHERE is_shown
    ),

    _rfair_flat_merits AS (
        SELECT * FROM _rfair_flat_group_merits('_rfair_flat_sizes', '_rfair_flat_topics', '_rfair_flat_pool_members')
    ),

    _rfair_flat_summed_by_merit AS (
        SELECT * FROM _rfair_flat_sums('_rfair_flat_seen', '_rfair_flat_merits', p::DOUBLE, decay::DOUBLE) AS sums
        WHERE list_contains(['EXPU', 'EXPRU', 'ERBR'], sums.metric)
    ),

    _rfair_flat_paired AS (
        SELECT scope, 'ARP' AS metric, group_name, arp AS value
        FROM _rfair_flat_sizes
        LEFT JOIN _rfair_flat_arp('_rfair_flat_shown', pooling) USING (scope, group_name)
    ),

    _rfair_flat_by_group AS (
        SELECT * FROM query(concat(
        'SELECT NULL::BIGINT AS scope, NULL::BIGINT AS topic, NULL::VARCHAR AS metric, NULL::VARCHAR AS combo, NULL::VARCHAR AS group_name, NULL::DOUBLE AS value WHERE FALSE'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR']) THEN ' UNION ALL BY NAME FROM _rfair_flat_summed' END
        , CASE WHEN judgments IS NOT NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['EXPU', 'EXPRU', 'ERBR']) THEN ' UNION ALL BY NAME FROM _rfair_flat_summed_by_merit' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['ARP']) THEN ' UNION ALL BY NAME FROM _rfair_flat_paired' END
    ))
    ),

_rfair_flat_skews AS (
    SELECT
        topic,
        'Skew' AS metric,
        group_name,
        skew AS value
    FROM _rfair_flat_shown_shares('_rfair_flat_seen', '_rfair_flat_targets')
),

_rfair_flat_prefix_gaps AS (
    SELECT * FROM _rfair_flat_rnd('_rfair_flat_counted')
),

_rfair_flat_by_topic AS (
    SELECT * FROM query(concat(
        'SELECT NULL::BIGINT AS scope, NULL::BIGINT AS topic, NULL::VARCHAR AS metric, NULL::VARCHAR AS combo, NULL::VARCHAR AS group_name, NULL::DOUBLE AS value WHERE FALSE'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['Skew']) THEN ' UNION ALL BY NAME FROM _rfair_flat_skews' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['rND', 'rKL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_prefix_gaps' END
    ))
),

-- Every group has a row, even if no ranking gives it a value.
_rfair_flat_means AS (
    SELECT
        scope,
        blanks.metric,
        group_name,
        NULL AS value
    FROM _rfair_flat_sizes
    SEMI JOIN _rfair_flat_topics USING (scope)
    CROSS JOIN unnest(['Skew', 'rND', 'rKL']) AS blanks (metric)
    UNION ALL BY NAME
    SELECT * FROM _rfair_flat_mean('_rfair_flat_by_topic', '_rfair_flat_topics')
),

_rfair_flat_values AS (
    SELECT * FROM query(concat(
        'FROM _rfair_flat_by_group'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']), ['Skew', 'rND', 'rKL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_means' END
    ))
),

_rfair_flat_result AS (
    SELECT
        scope,
        measured.metric,
        group_name,
        max(value) AS value,
        wanted.place,
        group_name AS place_within
    FROM _rfair_flat_values AS measured
    INNER JOIN _rfair_flat_wanted AS wanted ON measured.metric = wanted.metric
    GROUP BY scope, measured.metric, group_name, wanted.place
),

_rfair_flat_scopes AS (
        SELECT DISTINCT
            scope,
            slice,
            CASE WHEN per_ranking THEN rankings.ranking_id END AS ranking_id,
            CASE WHEN per_query THEN query_key END AS query_id
        FROM _rfair_flat_rankings AS rankings
    ),

    -- DuckDB skips a join that has an empty side. The second part has no row, and runs the checks.
    _rfair_flat_checked AS (
        SELECT * FROM _rfair_flat_result
        UNION ALL BY NAME
        SELECT place AS scope FROM _rfair_flat_wanted WHERE place < 1
    )

    SELECT * FROM query(concat(
        'SELECT ',
        CASE WHEN slice_by IS NOT NULL THEN 'slice, ' END,
        CASE WHEN per_ranking THEN 'ranking_id, ' END,
        CASE WHEN per_query THEN 'query_id, ' END,
        'metric, group_name, CASE WHEN isfinite(value) THEN value END AS value
        FROM _rfair_flat_checked INNER JOIN _rfair_flat_scopes USING (scope)
        ORDER BY scope ASC, place ASC, place_within ASC'
    ));

COMMENT ON MACRO TABLE rfair_group_metrics IS 'The fairness metrics of flat rankings, for each group';

-- rankings:  ranking_id  position  team
--            1           1         A
--            1           2         B
--            1           3         A
--
-- FROM rfair_metrics('rankings', 'team', metric := ['EXP', 'NDKL'], combo := 'MinMaxRatio');
--
--   metric  combo        value
--   EXP     MinMaxRatio  0.84
--   NDKL    NULL         0.21
CREATE OR REPLACE MACRO rfair_metrics(
    source, group_by,
    ranking_id := 'ranking_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    candidate_id := NULL,
    clicks := NULL,
    candidates := NULL,
    membership := NULL,
    query_id := NULL,
    judgments := NULL,
    metric := NULL,
    p := 0.1,
    decay := 0.9,
    stop := 0.0,
    target := NULL,
    pooling := 'mean',
    per_ranking := FALSE,
    per_query := FALSE,
    combo := NULL
) AS TABLE
WITH _rfair_flat_catalog AS MATERIALIZED (
        SELECT * FROM _rfair_flat_candidates(candidates, candidate_id, group_by, membership)
    ),

    _rfair_flat_judged AS MATERIALIZED (
        SELECT * FROM _rfair_flat_judgments(judgments)
    ),

    _rfair_flat_read AS MATERIALIZED (
        SELECT * FROM _rfair_flat_input(
            source,
            -- With candidates, the groups are theirs.
            CASE WHEN candidates IS NULL THEN _rfair_flat_group_sql(group_by) ELSE '0' END,
            ranking_id, reviewers, reviewer_id, reviewers_key, order_by, position_column, ties, utility, review_id, keep_repeats, max_groups, _rfair_cut_off(top_k, NULL, NULL),
            attention, candidate_id, clicks,
            -- A column of this name must not disturb a call that has no use for queries.
            CASE
                WHEN judgments IS NOT NULL OR per_query OR list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL'])
                    THEN query_id::VARCHAR
                ELSE 'NULL::BOOLEAN'
            END,
            slice_by
        )
    ),

    _rfair_flat_rankings AS MATERIALIZED (
        SELECT * FROM _rfair_flat_scoped(
            '_rfair_flat_read', '_rfair_flat_judged', judgments IS NOT NULL, slice_by IS NOT NULL,
            per_ranking, per_query
        )
    ),

    _rfair_flat_topics AS (
        SELECT scope, topic, slice, query_key, count(*) AS samples
        FROM _rfair_flat_rankings
        WHERE is_counted
        GROUP BY scope, topic, slice, query_key
    ),

    _rfair_flat_rows AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_judged_rows(
            '_rfair_flat_read', '_rfair_flat_rankings', '_rfair_flat_judged', judgments IS NOT NULL
        )
    ),

    _rfair_flat_members AS NOT MATERIALIZED (
        SELECT
            ranked.* EXCLUDE (group_name),
            CASE WHEN candidates IS NULL THEN ranked.group_name ELSE listed.group_name END AS group_name,
            coalesce(listed.weight, 1) AS weight
        FROM _rfair_flat_rows AS ranked
        LEFT JOIN _rfair_flat_catalog AS listed
            ON candidates IS NOT NULL AND ranked.candidate_key = listed.candidate_key
    ),

    _rfair_flat_shown AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_members WHERE is_shown
    ),

    _rfair_flat_counted AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_members WHERE is_counted
    ),

    _rfair_flat_pools AS (
        SELECT * FROM _rfair_flat_topic_pools(
            '_rfair_flat_rows', '_rfair_flat_topics', '_rfair_flat_judged', judgments IS NOT NULL
        )
    ),

    _rfair_flat_pool_members AS (
        SELECT * FROM _rfair_flat_grouped('_rfair_flat_pools', '_rfair_flat_rows', '_rfair_flat_catalog', candidates IS NOT NULL)
    ),

    _rfair_flat_targets AS (
        SELECT * FROM _rfair_flat_target_shares(
            '_rfair_flat_topics', '_rfair_flat_members', '_rfair_flat_pool_members', '_rfair_flat_catalog', target::MAP (VARCHAR, DOUBLE),
            judgments IS NULL AND candidates IS NOT NULL
        )
    ),

    _rfair_flat_sizes AS (
        SELECT * FROM _rfair_flat_group_sizes(
            '_rfair_flat_rows', '_rfair_flat_rankings', '_rfair_flat_catalog', candidates IS NOT NULL, pooling
        )
    ),

        _rfair_flat_of_options AS (
        SELECT 1 AS step, * FROM _rfair_flat_option_faults(
            _rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA', 'nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'MinSkew', 'MaxSkew', 'Gini', 'Coverage', 'Entropy'], group_by, candidates, per_ranking, per_query,
            attention, clicks, p, decay, stop, pooling, combo, target::MAP (VARCHAR, DOUBLE), judgments, membership
        )
    ),

    _rfair_flat_of_rows AS (
        SELECT 2 AS step, * FROM _rfair_flat_row_faults(
            '_rfair_flat_read', '_rfair_flat_rankings', candidates IS NULL AND group_by IS NOT NULL
        )
    ),

    _rfair_flat_of_catalog AS (
        SELECT 3 AS step, * FROM _rfair_flat_candidate_faults(
            '_rfair_flat_read', '_rfair_flat_catalog', membership IS NOT NULL, max_groups
        )
    ),

    _rfair_flat_of_judgments AS (
        SELECT 4 AS step, * FROM _rfair_flat_judgment_faults(
            '_rfair_flat_read', '_rfair_flat_rankings', '_rfair_flat_judged'
        )
    ),

    _rfair_flat_of_own_pools AS (
        SELECT 5 AS step, * FROM _rfair_flat_own_pool_faults(
            '_rfair_flat_rows', '_rfair_flat_topics', list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL'])
        )
    ),

    _rfair_flat_of_pool_groups AS (
        SELECT 6 AS step, concat(
            'Candidate ', min(candidate_key), ' is judged, but its group is not known. Pass candidates, ',
            'with a row for every judged candidate.'
        ) AS message
        FROM _rfair_flat_pool_members AS pool
        WHERE
            group_name IS NULL
            AND (pool.utility > 0 OR judgments IS NOT NULL AND target IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['NDKL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) OR list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['GroupEED', 'GroupEER', 'GroupEEL']))
        HAVING count(*) > 0
    ),

    _rfair_flat_of_target AS (
        SELECT 7 AS step, * FROM _rfair_flat_target_faults('_rfair_flat_shown', target::MAP (VARCHAR, DOUBLE))
    ),

    _rfair_flat_faults AS (
        SELECT * FROM query(concat(
        'FROM _rfair_flat_of_options UNION ALL BY NAME FROM _rfair_flat_of_rows'
        , CASE WHEN candidates IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_catalog' END
        , CASE WHEN judgments IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_judgments' END
        , CASE WHEN judgments IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) THEN ' UNION ALL BY NAME FROM _rfair_flat_of_own_pools' END
        , CASE WHEN judgments IS NOT NULL AND target IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['NDKL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) OR judgments IS NOT NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXPU', 'EXPRU', 'ERBR', 'GroupEED', 'GroupEER', 'GroupEEL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_of_pool_groups' END
        , CASE WHEN target IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_target' END
    ))
    ),

    _rfair_flat_verified AS (
        SELECT CASE WHEN count(*) > 0 THEN error(min([step::VARCHAR, message])[2]) ELSE TRUE END AS is_valid
        FROM _rfair_flat_faults
    ),

    _rfair_flat_wanted AS MATERIALIZED (
        SELECT * FROM _rfair_flat_possible(
            '_rfair_flat_rows', '_rfair_flat_catalog', _rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), metric IS NOT NULL,
            utility IS NOT NULL AND judgments IS NULL, clicks IS NOT NULL, judgments IS NOT NULL
        )
        WHERE (SELECT verified.is_valid FROM _rfair_flat_verified AS verified)
    ),

    _rfair_flat_summed AS (
        SELECT * FROM _rfair_flat_sums('_rfair_flat_shown', '_rfair_flat_sizes', p::DOUBLE, decay::DOUBLE) AS sums
        WHERE judgments IS NULL OR NOT list_contains(['EXPU', 'EXPRU', 'ERBR'], sums.metric)
    ),

    _rfair_flat_seen AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_counted WHERE is_shown
    ),

    _rfair_flat_merits AS (
        SELECT * FROM _rfair_flat_group_merits('_rfair_flat_sizes', '_rfair_flat_topics', '_rfair_flat_pool_members')
    ),

    _rfair_flat_summed_by_merit AS (
        SELECT * FROM _rfair_flat_sums('_rfair_flat_seen', '_rfair_flat_merits', p::DOUBLE, decay::DOUBLE) AS sums
        WHERE list_contains(['EXPU', 'EXPRU', 'ERBR'], sums.metric)
    ),

    _rfair_flat_paired AS (
        SELECT scope, 'ARP' AS metric, group_name, arp AS value
        FROM _rfair_flat_sizes
        LEFT JOIN _rfair_flat_arp('_rfair_flat_shown', pooling) USING (scope, group_name)
    ),

    _rfair_flat_by_group AS (
        SELECT * FROM query(concat(
        'SELECT NULL::BIGINT AS scope, NULL::BIGINT AS topic, NULL::VARCHAR AS metric, NULL::VARCHAR AS combo, NULL::VARCHAR AS group_name, NULL::DOUBLE AS value WHERE FALSE'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR']) THEN ' UNION ALL BY NAME FROM _rfair_flat_summed' END
        , CASE WHEN judgments IS NOT NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXPU', 'EXPRU', 'ERBR']) THEN ' UNION ALL BY NAME FROM _rfair_flat_summed_by_merit' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['ARP']) THEN ' UNION ALL BY NAME FROM _rfair_flat_paired' END
    ))
    ),

    _rfair_flat_combined AS (
        SELECT * FROM _rfair_flat_combos('_rfair_flat_by_group')
    ),

    _rfair_flat_aimed AS NOT MATERIALIZED (
        SELECT
            members.*,
            CASE WHEN (target IS NOT NULL OR judgments IS NOT NULL OR candidates IS NOT NULL) THEN coalesce(share, 0) END AS target_share
        FROM _rfair_flat_counted AS members
        LEFT JOIN _rfair_flat_targets AS targets
            ON (target IS NOT NULL OR judgments IS NOT NULL OR candidates IS NOT NULL) AND members.topic = targets.topic AND members.group_name = targets.group_name
    ),

    _rfair_flat_divergences AS (
        SELECT
            scope,
            'NDKL' AS metric,
            ndkl AS value
        FROM _rfair_flat_ndkl('_rfair_flat_aimed', pooling)
    ),

    _rfair_flat_rows_seen AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_rows
        WHERE is_shown AND is_counted
    ),

    _rfair_flat_divisors AS (
        SELECT
            scope,
            CASE WHEN pooling = 'sum' THEN 1 ELSE count(rankings.ranking_id) END AS divisor
        FROM _rfair_flat_rankings AS rankings
        WHERE is_counted
        GROUP BY scope
    ),

    _rfair_flat_gaps AS (
        SELECT
            scope,
            'IAA' AS metric,
            iaa / divisor AS value
        FROM _rfair_flat_iaa('_rfair_flat_rows_seen')
        INNER JOIN _rfair_flat_divisors USING (scope)
    ),

    _rfair_flat_spread AS (
        SELECT * FROM _rfair_flat_concentration('_rfair_flat_rows', '_rfair_flat_catalog')
    ),

    _rfair_flat_gains AS (
        SELECT * FROM _rfair_flat_ndcg(
            '_rfair_flat_rows_seen', '_rfair_flat_pools', '_rfair_flat_topics', attention, _rfair_cut_off(top_k, NULL, NULL)
        )
    ),

    _rfair_flat_expectations AS (
        SELECT * FROM _rfair_flat_expected_exposure(
            '_rfair_flat_rows_seen', '_rfair_flat_pools', '_rfair_flat_topics', decay::DOUBLE, stop::DOUBLE,
            _rfair_cut_off(top_k, NULL, NULL)::DOUBLE
        )
    ),

    _rfair_flat_expected_alone AS (
        SELECT * FROM _rfair_flat_exposure_loss('_rfair_flat_expectations', '')
    ),

    _rfair_flat_group_expectations AS (
        SELECT
            topic,
            sum(weight * received) AS received,
            sum(weight * deserved) AS deserved
        FROM _rfair_flat_grouped('_rfair_flat_expectations', '_rfair_flat_rows', '_rfair_flat_catalog', candidates IS NOT NULL)
        GROUP BY topic, group_name
    ),

    _rfair_flat_expected_in_groups AS (
        SELECT * FROM _rfair_flat_exposure_loss('_rfair_flat_group_expectations', 'Group')
    ),

    _rfair_flat_shares AS (
        SELECT * FROM _rfair_flat_shown_shares('_rfair_flat_seen', '_rfair_flat_targets')
    ),

    _rfair_flat_against_target AS (
        SELECT * FROM _rfair_flat_target_gaps('_rfair_flat_shares')
    ),

    _rfair_flat_by_topic AS (
        SELECT * FROM query(concat(
        'SELECT NULL::BIGINT AS scope, NULL::BIGINT AS topic, NULL::VARCHAR AS metric, NULL::VARCHAR AS combo, NULL::VARCHAR AS group_name, NULL::DOUBLE AS value WHERE FALSE'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG']) THEN ' UNION ALL BY NAME FROM _rfair_flat_gains' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EED', 'EER', 'EEL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_expected_alone' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['GroupEED', 'GroupEER', 'GroupEEL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_expected_in_groups' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) THEN ' UNION ALL BY NAME FROM _rfair_flat_against_target' END
    ))
    ),

    _rfair_flat_means AS (
        SELECT * FROM _rfair_flat_mean('_rfair_flat_by_topic', '_rfair_flat_topics')
    ),

    _rfair_flat_values AS (
        SELECT * FROM query(concat(
        'SELECT NULL::BIGINT AS scope, NULL::BIGINT AS topic, NULL::VARCHAR AS metric, NULL::VARCHAR AS combo, NULL::VARCHAR AS group_name, NULL::DOUBLE AS value WHERE FALSE'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']) THEN ' UNION ALL BY NAME FROM _rfair_flat_combined' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['NDKL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_divergences' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['IAA']) THEN ' UNION ALL BY NAME FROM _rfair_flat_gaps' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['Gini', 'Coverage', 'Entropy']) THEN ' UNION ALL BY NAME FROM _rfair_flat_spread' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_means' END
    ))
    ),

    -- A query that is left out has no row of its own. A result for many has one, even if all are.
    _rfair_flat_complete AS (
        SELECT
            scope,
            measured.metric,
            measured.combo,
            value
        FROM _rfair_flat_values AS measured
        UNION ALL
        SELECT
            scope,
            wanted.metric,
            NULL AS combo,
            NULL AS value
        FROM (SELECT DISTINCT scope FROM _rfair_flat_rankings) AS scopes
        CROSS JOIN _rfair_flat_wanted AS wanted
        ANTI JOIN _rfair_flat_values USING (scope, metric)
        WHERE NOT (per_query OR per_ranking OR list_contains(['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA'], wanted.metric))
    ),

    _rfair_flat_result AS (
        SELECT
            measured.*,
            wanted.place,
            list_position(_rfair_flat_choices(combo, ['MinMaxRatio', 'MaxMinRatio', 'MaxMinDiff', 'MaxAbsDiff', 'MeanAbsDev', 'LTwo', 'Variance']), measured.combo) AS place_within
        FROM _rfair_flat_complete AS measured
        INNER JOIN _rfair_flat_wanted AS wanted ON measured.metric = wanted.metric
        WHERE measured.combo IS NULL OR place_within IS NOT NULL
    ),

_rfair_flat_scopes AS (
        SELECT DISTINCT
            scope,
            slice,
            CASE WHEN per_ranking THEN rankings.ranking_id END AS ranking_id,
            CASE WHEN per_query THEN query_key END AS query_id
        FROM _rfair_flat_rankings AS rankings
    ),

    -- DuckDB skips a join that has an empty side. The second part has no row, and runs the checks.
    _rfair_flat_checked AS (
        SELECT * FROM _rfair_flat_result
        UNION ALL BY NAME
        SELECT place AS scope FROM _rfair_flat_wanted WHERE place < 1
    )

    SELECT * FROM query(concat(
        'SELECT ',
        CASE WHEN slice_by IS NOT NULL THEN 'slice, ' END,
        CASE WHEN per_ranking THEN 'ranking_id, ' END,
        CASE WHEN per_query THEN 'query_id, ' END,
        'metric, combo, CASE WHEN isfinite(value) THEN value END AS value
        FROM _rfair_flat_checked INNER JOIN _rfair_flat_scopes USING (scope)
        ORDER BY scope ASC, place ASC, place_within ASC'
    ));

COMMENT ON MACRO TABLE rfair_metrics IS 'The fairness and quality of flat rankings, a number a metric';

-- The rows of rfair_metrics for each slice, with a NULL query_key. A metric that is a mean over queries also has
-- a row for each query that the slice answers.
CREATE OR REPLACE MACRO _rfair_flat_run_values(
    source, group_by,
    ranking_id := 'ranking_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    top_k := NULL,
    attention := NULL,
    slice_by := NULL,
    candidate_id := NULL,
    clicks := NULL,
    candidates := NULL,
    membership := NULL,
    query_id := NULL,
    judgments := NULL,
    metric := NULL,
    p := 0.1,
    decay := 0.9,
    stop := 0.0,
    target := NULL,
    pooling := 'mean',
    per_ranking := FALSE,
    per_query := FALSE,
    combo := NULL
) AS TABLE
WITH _rfair_flat_catalog AS MATERIALIZED (
        SELECT * FROM _rfair_flat_candidates(candidates, candidate_id, group_by, membership)
    ),

    _rfair_flat_judged AS MATERIALIZED (
        SELECT * FROM _rfair_flat_judgments(judgments)
    ),

    _rfair_flat_read AS MATERIALIZED (
        SELECT * FROM _rfair_flat_input(
            source,
            -- With candidates, the groups are theirs.
            CASE WHEN candidates IS NULL THEN _rfair_flat_group_sql(group_by) ELSE '0' END,
            ranking_id, reviewers, reviewer_id, reviewers_key, order_by, position_column, ties, utility, review_id, keep_repeats, max_groups, _rfair_cut_off(top_k, NULL, NULL),
            attention, candidate_id, clicks,
            -- A column of this name must not disturb a call that has no use for queries.
            CASE
                WHEN judgments IS NOT NULL OR per_query OR list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL'])
                    THEN query_id::VARCHAR
                ELSE 'NULL::BOOLEAN'
            END,
            slice_by
        )
    ),

    _rfair_flat_rankings AS MATERIALIZED (
        SELECT * FROM _rfair_flat_scoped(
            '_rfair_flat_read', '_rfair_flat_judged', judgments IS NOT NULL, slice_by IS NOT NULL,
            per_ranking, per_query
        )
    ),

    _rfair_flat_topics AS (
        SELECT scope, topic, slice, query_key, count(*) AS samples
        FROM _rfair_flat_rankings
        WHERE is_counted
        GROUP BY scope, topic, slice, query_key
    ),

    _rfair_flat_rows AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_judged_rows(
            '_rfair_flat_read', '_rfair_flat_rankings', '_rfair_flat_judged', judgments IS NOT NULL
        )
    ),

    _rfair_flat_members AS NOT MATERIALIZED (
        SELECT
            ranked.* EXCLUDE (group_name),
            CASE WHEN candidates IS NULL THEN ranked.group_name ELSE listed.group_name END AS group_name,
            coalesce(listed.weight, 1) AS weight
        FROM _rfair_flat_rows AS ranked
        LEFT JOIN _rfair_flat_catalog AS listed
            ON candidates IS NOT NULL AND ranked.candidate_key = listed.candidate_key
    ),

    _rfair_flat_shown AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_members WHERE is_shown
    ),

    _rfair_flat_counted AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_members WHERE is_counted
    ),

    _rfair_flat_pools AS (
        SELECT * FROM _rfair_flat_topic_pools(
            '_rfair_flat_rows', '_rfair_flat_topics', '_rfair_flat_judged', judgments IS NOT NULL
        )
    ),

    _rfair_flat_pool_members AS (
        SELECT * FROM _rfair_flat_grouped('_rfair_flat_pools', '_rfair_flat_rows', '_rfair_flat_catalog', candidates IS NOT NULL)
    ),

    _rfair_flat_targets AS (
        SELECT * FROM _rfair_flat_target_shares(
            '_rfair_flat_topics', '_rfair_flat_members', '_rfair_flat_pool_members', '_rfair_flat_catalog', target::MAP (VARCHAR, DOUBLE),
            judgments IS NULL AND candidates IS NOT NULL
        )
    ),

    _rfair_flat_sizes AS (
        SELECT * FROM _rfair_flat_group_sizes(
            '_rfair_flat_rows', '_rfair_flat_rankings', '_rfair_flat_catalog', candidates IS NOT NULL, pooling
        )
    ),

        _rfair_flat_of_options AS (
        SELECT 1 AS step, * FROM _rfair_flat_option_faults(
            _rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA', 'nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'MinSkew', 'MaxSkew', 'Gini', 'Coverage', 'Entropy'], group_by, candidates, per_ranking, per_query,
            attention, clicks, p, decay, stop, pooling, combo, target::MAP (VARCHAR, DOUBLE), judgments, membership
        )
    ),

    _rfair_flat_of_rows AS (
        SELECT 2 AS step, * FROM _rfair_flat_row_faults(
            '_rfair_flat_read', '_rfair_flat_rankings', candidates IS NULL AND group_by IS NOT NULL
        )
    ),

    _rfair_flat_of_catalog AS (
        SELECT 3 AS step, * FROM _rfair_flat_candidate_faults(
            '_rfair_flat_read', '_rfair_flat_catalog', membership IS NOT NULL, max_groups
        )
    ),

    _rfair_flat_of_judgments AS (
        SELECT 4 AS step, * FROM _rfair_flat_judgment_faults(
            '_rfair_flat_read', '_rfair_flat_rankings', '_rfair_flat_judged'
        )
    ),

    _rfair_flat_of_own_pools AS (
        SELECT 5 AS step, * FROM _rfair_flat_own_pool_faults(
            '_rfair_flat_rows', '_rfair_flat_topics', list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL'])
        )
    ),

    _rfair_flat_of_pool_groups AS (
        SELECT 6 AS step, concat(
            'Candidate ', min(candidate_key), ' is judged, but its group is not known. Pass candidates, ',
            'with a row for every judged candidate.'
        ) AS message
        FROM _rfair_flat_pool_members AS pool
        WHERE
            group_name IS NULL
            AND (pool.utility > 0 OR judgments IS NOT NULL AND target IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['NDKL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) OR list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['GroupEED', 'GroupEER', 'GroupEEL']))
        HAVING count(*) > 0
    ),

    _rfair_flat_of_target AS (
        SELECT 7 AS step, * FROM _rfair_flat_target_faults('_rfair_flat_shown', target::MAP (VARCHAR, DOUBLE))
    ),

    _rfair_flat_faults AS (
        SELECT * FROM query(concat(
        'FROM _rfair_flat_of_options UNION ALL BY NAME FROM _rfair_flat_of_rows'
        , CASE WHEN candidates IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_catalog' END
        , CASE WHEN judgments IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_judgments' END
        , CASE WHEN judgments IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) THEN ' UNION ALL BY NAME FROM _rfair_flat_of_own_pools' END
        , CASE WHEN judgments IS NOT NULL AND target IS NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['NDKL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) OR judgments IS NOT NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXPU', 'EXPRU', 'ERBR', 'GroupEED', 'GroupEER', 'GroupEEL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_of_pool_groups' END
        , CASE WHEN target IS NOT NULL THEN ' UNION ALL BY NAME FROM _rfair_flat_of_target' END
    ))
    ),

    _rfair_flat_verified AS (
        SELECT CASE WHEN count(*) > 0 THEN error(min([step::VARCHAR, message])[2]) ELSE TRUE END AS is_valid
        FROM _rfair_flat_faults
    ),

    _rfair_flat_wanted AS MATERIALIZED (
        SELECT * FROM _rfair_flat_possible(
            '_rfair_flat_rows', '_rfair_flat_catalog', _rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), metric IS NOT NULL,
            utility IS NOT NULL AND judgments IS NULL, clicks IS NOT NULL, judgments IS NOT NULL
        )
        WHERE (SELECT verified.is_valid FROM _rfair_flat_verified AS verified)
    ),

    _rfair_flat_summed AS (
        SELECT * FROM _rfair_flat_sums('_rfair_flat_shown', '_rfair_flat_sizes', p::DOUBLE, decay::DOUBLE) AS sums
        WHERE judgments IS NULL OR NOT list_contains(['EXPU', 'EXPRU', 'ERBR'], sums.metric)
    ),

    _rfair_flat_seen AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_counted WHERE is_shown
    ),

    _rfair_flat_merits AS (
        SELECT * FROM _rfair_flat_group_merits('_rfair_flat_sizes', '_rfair_flat_topics', '_rfair_flat_pool_members')
    ),

    _rfair_flat_summed_by_merit AS (
        SELECT * FROM _rfair_flat_sums('_rfair_flat_seen', '_rfair_flat_merits', p::DOUBLE, decay::DOUBLE) AS sums
        WHERE list_contains(['EXPU', 'EXPRU', 'ERBR'], sums.metric)
    ),

    _rfair_flat_paired AS (
        SELECT scope, 'ARP' AS metric, group_name, arp AS value
        FROM _rfair_flat_sizes
        LEFT JOIN _rfair_flat_arp('_rfair_flat_shown', pooling) USING (scope, group_name)
    ),

    _rfair_flat_by_group AS (
        SELECT * FROM query(concat(
        'SELECT NULL::BIGINT AS scope, NULL::BIGINT AS topic, NULL::VARCHAR AS metric, NULL::VARCHAR AS combo, NULL::VARCHAR AS group_name, NULL::DOUBLE AS value WHERE FALSE'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR']) THEN ' UNION ALL BY NAME FROM _rfair_flat_summed' END
        , CASE WHEN judgments IS NOT NULL AND list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXPU', 'EXPRU', 'ERBR']) THEN ' UNION ALL BY NAME FROM _rfair_flat_summed_by_merit' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['ARP']) THEN ' UNION ALL BY NAME FROM _rfair_flat_paired' END
    ))
    ),

    _rfair_flat_combined AS (
        SELECT * FROM _rfair_flat_combos('_rfair_flat_by_group')
    ),

    _rfair_flat_aimed AS NOT MATERIALIZED (
        SELECT
            members.*,
            CASE WHEN (target IS NOT NULL OR judgments IS NOT NULL OR candidates IS NOT NULL) THEN coalesce(share, 0) END AS target_share
        FROM _rfair_flat_counted AS members
        LEFT JOIN _rfair_flat_targets AS targets
            ON (target IS NOT NULL OR judgments IS NOT NULL OR candidates IS NOT NULL) AND members.topic = targets.topic AND members.group_name = targets.group_name
    ),

    _rfair_flat_divergences AS (
        SELECT
            scope,
            'NDKL' AS metric,
            ndkl AS value
        FROM _rfair_flat_ndkl('_rfair_flat_aimed', pooling)
    ),

    _rfair_flat_rows_seen AS NOT MATERIALIZED (
        SELECT * FROM _rfair_flat_rows
        WHERE is_shown AND is_counted
    ),

    _rfair_flat_divisors AS (
        SELECT
            scope,
            CASE WHEN pooling = 'sum' THEN 1 ELSE count(rankings.ranking_id) END AS divisor
        FROM _rfair_flat_rankings AS rankings
        WHERE is_counted
        GROUP BY scope
    ),

    _rfair_flat_gaps AS (
        SELECT
            scope,
            'IAA' AS metric,
            iaa / divisor AS value
        FROM _rfair_flat_iaa('_rfair_flat_rows_seen')
        INNER JOIN _rfair_flat_divisors USING (scope)
    ),

    _rfair_flat_spread AS (
        SELECT * FROM _rfair_flat_concentration('_rfair_flat_rows', '_rfair_flat_catalog')
    ),

    _rfair_flat_gains AS (
        SELECT * FROM _rfair_flat_ndcg(
            '_rfair_flat_rows_seen', '_rfair_flat_pools', '_rfair_flat_topics', attention, _rfair_cut_off(top_k, NULL, NULL)
        )
    ),

    _rfair_flat_expectations AS (
        SELECT * FROM _rfair_flat_expected_exposure(
            '_rfair_flat_rows_seen', '_rfair_flat_pools', '_rfair_flat_topics', decay::DOUBLE, stop::DOUBLE,
            _rfair_cut_off(top_k, NULL, NULL)::DOUBLE
        )
    ),

    _rfair_flat_expected_alone AS (
        SELECT * FROM _rfair_flat_exposure_loss('_rfair_flat_expectations', '')
    ),

    _rfair_flat_group_expectations AS (
        SELECT
            topic,
            sum(weight * received) AS received,
            sum(weight * deserved) AS deserved
        FROM _rfair_flat_grouped('_rfair_flat_expectations', '_rfair_flat_rows', '_rfair_flat_catalog', candidates IS NOT NULL)
        GROUP BY topic, group_name
    ),

    _rfair_flat_expected_in_groups AS (
        SELECT * FROM _rfair_flat_exposure_loss('_rfair_flat_group_expectations', 'Group')
    ),

    _rfair_flat_shares AS (
        SELECT * FROM _rfair_flat_shown_shares('_rfair_flat_seen', '_rfair_flat_targets')
    ),

    _rfair_flat_against_target AS (
        SELECT * FROM _rfair_flat_target_gaps('_rfair_flat_shares')
    ),

    _rfair_flat_by_topic AS (
        SELECT * FROM query(concat(
        'SELECT NULL::BIGINT AS scope, NULL::BIGINT AS topic, NULL::VARCHAR AS metric, NULL::VARCHAR AS combo, NULL::VARCHAR AS group_name, NULL::DOUBLE AS value WHERE FALSE'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG']) THEN ' UNION ALL BY NAME FROM _rfair_flat_gains' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EED', 'EER', 'EEL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_expected_alone' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['GroupEED', 'GroupEER', 'GroupEEL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_expected_in_groups' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew']) THEN ' UNION ALL BY NAME FROM _rfair_flat_against_target' END
    ))
    ),

    _rfair_flat_means AS (
        SELECT * FROM _rfair_flat_mean('_rfair_flat_by_topic', '_rfair_flat_topics')
    ),

    _rfair_flat_values AS (
        SELECT * FROM query(concat(
        'SELECT NULL::BIGINT AS scope, NULL::BIGINT AS topic, NULL::VARCHAR AS metric, NULL::VARCHAR AS combo, NULL::VARCHAR AS group_name, NULL::DOUBLE AS value WHERE FALSE'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP']) THEN ' UNION ALL BY NAME FROM _rfair_flat_combined' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['NDKL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_divergences' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['IAA']) THEN ' UNION ALL BY NAME FROM _rfair_flat_gaps' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['Gini', 'Coverage', 'Entropy']) THEN ' UNION ALL BY NAME FROM _rfair_flat_spread' END
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['nDCG', 'EED', 'EER', 'EEL', 'GroupEED', 'GroupEER', 'GroupEEL', 'TrecAWRF', 'Skew', 'MinSkew', 'MaxSkew', 'rND', 'rKL']) THEN ' UNION ALL BY NAME FROM _rfair_flat_means' END
    ))
    ),

    -- A query that is left out has no row of its own. A result for many has one, even if all are.
    _rfair_flat_complete AS (
        SELECT
            scope,
            measured.metric,
            measured.combo,
            value
        FROM _rfair_flat_values AS measured
        UNION ALL
        SELECT
            scope,
            wanted.metric,
            NULL AS combo,
            NULL AS value
        FROM (SELECT DISTINCT scope FROM _rfair_flat_rankings) AS scopes
        CROSS JOIN _rfair_flat_wanted AS wanted
        ANTI JOIN _rfair_flat_values USING (scope, metric)
        WHERE NOT (per_query OR per_ranking OR list_contains(['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA'], wanted.metric))
    ),

    _rfair_flat_result AS (
        SELECT
            measured.*,
            wanted.place,
            list_position(_rfair_flat_choices(combo, ['MinMaxRatio', 'MaxMinRatio', 'MaxMinDiff', 'MaxAbsDiff', 'MeanAbsDev', 'LTwo', 'Variance']), measured.combo) AS place_within
        FROM _rfair_flat_complete AS measured
        INNER JOIN _rfair_flat_wanted AS wanted ON measured.metric = wanted.metric
        WHERE measured.combo IS NULL OR place_within IS NOT NULL
    ),

_rfair_flat_aimed_by_topic AS NOT MATERIALIZED (
    SELECT * REPLACE (topic AS scope) FROM _rfair_flat_aimed
),

_rfair_flat_topic_divergences AS (
    SELECT
        scope AS topic,
        'NDKL' AS metric,
        ndkl AS value
    FROM _rfair_flat_ndkl('_rfair_flat_aimed_by_topic', pooling)
),

_rfair_flat_each_sample AS (
    SELECT * FROM query(concat(
        'FROM _rfair_flat_by_topic'
        , CASE WHEN list_has_any(_rfair_flat_chosen(metric, ['EXP', 'EXPU', 'EXPRU', 'AWRF', 'ERBE', 'ERBP', 'ERBR', 'ARP', 'NDKL', 'IAA']), ['NDKL']) AND pooling = 'mean' THEN ' UNION ALL BY NAME FROM _rfair_flat_topic_divergences' END
    ))
),

_rfair_flat_answered AS (
    SELECT DISTINCT
        topic,
        topic AS scope,
        slice,
        query_key
    FROM _rfair_flat_rankings AS rankings
    WHERE is_counted AND rankings.ranking_id IS NOT NULL
),

_rfair_flat_slices AS (
    SELECT DISTINCT
        scope,
        slice
    FROM _rfair_flat_rankings
)

SELECT
    slice,
    measured.*
FROM _rfair_flat_result AS measured
INNER JOIN _rfair_flat_slices USING (scope)
UNION ALL BY NAME
SELECT
    slice,
    query_key,
    means.metric,
    value
FROM _rfair_flat_mean('_rfair_flat_each_sample', '_rfair_flat_answered') AS means
INNER JOIN _rfair_flat_answered USING (scope)
SEMI JOIN _rfair_flat_wanted AS wanted ON means.metric = wanted.metric
UNION ALL BY NAME
-- DuckDB skips a join that has an empty side. This has no row, and runs the checks.
SELECT place FROM _rfair_flat_wanted
WHERE place < 1;

-- runs:  ranking_id  run  query_id  position  grade
--        1           old  q1        1         0
--        1           old  q1        2         1
--        2           old  q2        1         1
--        3           new  q1        1         1
--        3           new  q1        2         0
--        4           new  q2        1         1
--
-- SELECT slice, metric, value, baseline_value, difference, queries, wins, losses, p_value
-- FROM rfair_compare_runs('runs', NULL, 'run', 'old', utility := 'grade', metric := 'nDCG');
--
--   slice  metric  value  baseline_value  difference  queries  wins  losses  p_value
--   new    nDCG    1.0    0.82            0.18        2        1     0       0.5
CREATE OR REPLACE MACRO rfair_compare_runs(
    source, group_by, slice_by, baseline,
    ranking_id := 'ranking_id',
    reviewers := NULL,
    reviewer_id := NULL,
    reviewers_key := NULL,
    order_by := NULL,
    position_column := NULL,
    ties := 'share',
    utility := NULL,
    review_id := NULL,
    keep_repeats := FALSE,
    max_groups := 1000,
    top_k := NULL,
    attention := NULL,
    candidate_id := NULL,
    clicks := NULL,
    candidates := NULL,
    membership := NULL,
    query_id := NULL,
    judgments := NULL,
    metric := NULL,
    p := 0.1,
    decay := 0.9,
    stop := 0.0,
    target := NULL,
    pooling := 'mean',
    combo := NULL
) AS TABLE
WITH _rfair_flat_runs AS MATERIALIZED (
    SELECT * FROM _rfair_flat_run_values(
        source, group_by,
        ranking_id := ranking_id,
        reviewers := reviewers,
        reviewer_id := reviewer_id,
        reviewers_key := reviewers_key,
        order_by := order_by,
        position_column := position_column,
        ties := ties,
        utility := utility,
        review_id := review_id,
        keep_repeats := keep_repeats,
        max_groups := max_groups,
        top_k := top_k,
        attention := attention,
        candidate_id := candidate_id,
        clicks := clicks,
        candidates := candidates,
        membership := membership,
        query_id := query_id,
        judgments := judgments,
        metric := metric,
        p := p,
        decay := decay,
        stop := stop,
        target := target,
        pooling := pooling,
        combo := combo,
        slice_by := slice_by
    )
)

SELECT * FROM _rfair_flat_paired_tests('_rfair_flat_runs', baseline);

COMMENT ON MACRO TABLE rfair_compare_runs IS 'Whether a run is better or fairer than another';
