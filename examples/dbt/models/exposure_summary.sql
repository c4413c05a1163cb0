-- A row per group, with its lift, its verdict and their depth.
SELECT * FROM rfair_summary(
    {{ sql_text(ref('ranked_reviews')) }}, ['membership', 'device'],
    top_k := {{ 'NULL' if var('top_k', none) is none else sql_text(var('top_k')) }}
)
{{ limit_if_empty() }}
