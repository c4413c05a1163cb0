name: review_fairness
profile: review_fairness

flags:
  send_anonymous_usage_stats: false

vars:
  # Paths are relative to the folder that dbt runs in.
  rfair_sql: ../../sql/rfair.sql
  data: ../../datasets/demo
  # How the platform ranks each item's reviews.
  order_by: date DESC
  # How many reviews of an item readers see: a number, or all. Leave it out for the default.
  # top_k: 10

on-run-start:
  - "{{ install_rfair() }}"

models:
  review_fairness:
    +materialized: table
