-- Changes with any value in these columns, and with the row that it stands in.
{% import 'fragments.jinja' as fragments %}
SELECT
    count(*) AS row_count,
    sum(hash(hash(
        {% for column in columns %}
            {{ fragments.fingerprint(column | identifier) }}{{ ',' if not loop.last }}
        {% endfor %}
    ))) AS total
FROM {{ table }}
