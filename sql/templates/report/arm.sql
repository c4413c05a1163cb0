-- The reviews under one order, as one arm of an experiment: a slice, with lists of its own.
{% import 'fragments.jinja' as fragments %}
SELECT
    COLUMNS('^(item_id|position|tie_first|tie_last|utility|observed|reviewer|copies|review_time|group_\d+)$'),
    concat({{ arm }}, ':', snapshot) AS snapshot,
    CASE WHEN {{ is_sliced }} THEN {{ fragments.label('reviews.slice_by') }} END AS own_slice,
    {{ arm }} AS slice_by,
    NULL::BOOLEAN AS rfair_viewers
FROM {{ reviews }} AS reviews
