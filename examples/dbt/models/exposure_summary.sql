-- A row per group, with its lift and verdict.
SELECT * FROM rfair_summary(
    {{ sql_text(ref('ranked_reviews')) }}, ['membership', 'device'],
    top_k := {{ var('top_k') | int }}
)
