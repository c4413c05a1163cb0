{# The text of rfair.sql, which stores the macros in the warehouse. #}
{% macro install_rfair() %}
    {% if execute %}
        {% set found = run_query('SELECT content FROM read_text(' ~ sql_text(var('rfair_sql')) ~ ')') %}
        {% if not found.rows %}
            {{ exceptions.raise_compiler_error('There is no ' ~ var('rfair_sql') ~ '. Set the variable rfair_sql.') }}
        {% endif %}
        {{ return(found.rows[0][0]) }}
    {% endif %}
{% endmacro %}
