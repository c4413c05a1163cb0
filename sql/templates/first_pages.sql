-- What a scraper would save of a synthetic platform: the first pages, and the items with their histograms of stars.
-- The site shows the newest first, but puts a share of the bad reviews last.
COPY (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY item_id
            ORDER BY
                stars <= 2 AND md5_number_lower(concat(review_id, date)) / 2 ** 64 < {{ suppression | literal }} ASC,
                date DESC,
                review_id ASC
        ) AS position
    FROM read_parquet({{ reviews | literal }})
    QUALIFY position <= {{ length }}
    ORDER BY item_id, position
) TO {{ pages | literal }} (FORMAT parquet);

COPY (
    WITH histograms AS (
        SELECT
            item_id,
            [{% for stars in range(1, 6) %}count_if(stars = {{ stars }})::INTEGER{{ ', ' if not loop.last }}{% endfor %}] AS histogram -- noqa: LT05
        FROM read_parquet({{ reviews | literal }})
        GROUP BY item_id
    )

    SELECT * FROM read_parquet({{ items | literal }})
    LEFT JOIN histograms USING (item_id)
    ORDER BY item_id
) TO {{ published | literal }} (FORMAT parquet);
