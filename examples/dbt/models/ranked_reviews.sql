-- Each review at its position, with its groups.
SELECT * FROM rfair_ranking(
    {{ sql_text(var('data') ~ '/reviews.parquet') }}, ['membership', 'device'],
    reviewers := {{ sql_text(var('data') ~ '/reviewers.parquet') }},
    order_by := {{ sql_text(var('order_by')) }}
)
{{ limit_if_empty() }}
