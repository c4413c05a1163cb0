-- SELECT rfair_bin(n, [5, 20]) AS bin FROM unnest([5, 6, 21]) AS t (n);
--
--   bin
--   up to 5
--   over 5 to 20
--   over 20
{% set edge_text = "regexp_replace(edge::VARCHAR, '(\\.\\d*[1-9])0+$|\\.0+$', '\\1')" %}
CREATE OR REPLACE MACRO rfair_bin(value, edges) AS
CASE
    WHEN len(edges) = 0 OR edges != list_sort(list_distinct(edges), 'ASC')
        THEN error('rfair_bin needs edges that rise, such as [5, 20].')
    WHEN value IS NULL OR (typeof(value) IN ('DOUBLE', 'FLOAT') AND value::VARCHAR LIKE '%nan') THEN NULL
    -- The labels depend on the edges alone, so they are worked out once, not per row.
    ELSE list_transform(
        list_zip(
            list_prepend(NULL, list_transform(edges, lambda edge: {{ edge_text }})),
            list_transform(edges, lambda edge: {{ edge_text }})
        ),
        lambda bounds: coalesce(
            'over ' || bounds[1] || ' to ' || bounds[2], 'over ' || bounds[1], 'up to ' || bounds[2]
        )
    )[len(list_filter(edges, lambda _rfair_edge: _rfair_edge < value)) + 1]
END;

COMMENT ON MACRO rfair_bin IS 'A label for the bin that holds a value; bins include their upper edge'; -- noqa: PRS
