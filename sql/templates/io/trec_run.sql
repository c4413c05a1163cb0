-- The lines of one run with all six fields, whichever it gave. Of three, the last is a rank or a score.
{% set score = 'score' if 'score' in given else '-rank' %}
{% set sample = 'sample' if 'sample' in given else "'Q0'" %}
SELECT
    concat({{ prefix | literal }}, query_id, ' ', {{ sample }}) AS ranking_id,
    query_id,
    {{ sample }} AS sample,
    candidate_id,
    {% if 'rank' in given %}
    rank,
    {% else %}
    (row_number() OVER (PARTITION BY query_id, {{ sample }} ORDER BY score DESC, candidate_id DESC))::DOUBLE AS rank,
    {% endif %}
    {{ score }} AS score,
    {{ 'name' if 'name' in given else name | literal }} AS name,
    line
FROM {{ lines }}
{% if 'rank' not in given %}
ORDER BY line ASC
{% endif %}
