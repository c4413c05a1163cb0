-- `given`, one text or a list of two, as the columns given_1 and given_2 for `ranked_reviews` to carry.
CREATE OR REPLACE MACRO _rfair_covariates(given) AS
CASE
    WHEN len(_rfair_groupings(given)) IN (1, 2)
        THEN [
            { 'name': 'given_1', 'sql': _rfair_groupings(given)[1]['expression'] },
            { 'name': 'given_2', 'sql': coalesce(_rfair_groupings(given)[2]['expression'], 'NULL::BOOLEAN') }
        ]
    ELSE error(concat(
        'given takes one or two covariates, not ', len(_rfair_groupings(given)), '. With more, the test raises ',
        'false alarms. Choose two at most, or combine several into one score, as in length + 10 * votes.'
    ))
END;
