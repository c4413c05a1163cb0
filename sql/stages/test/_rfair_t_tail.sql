-- What _rfair_erfc takes, to give the two-sided p-value of Student's t: Wallace's normal equivalent, over √2.
CREATE OR REPLACE MACRO _rfair_t_tail(t, df) AS
(8 * df + 1) / (8 * df + 3) * sqrt(df * ln(1 + t ** 2 / df) / 2);
