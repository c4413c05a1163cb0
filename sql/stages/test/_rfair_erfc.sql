-- The complementary error function for z >= 0, with a relative error under 1e-8.
-- With t = 2 / (2 + z), ln(erfc(z) / t) + z² is smooth in t. These are the coefficients, in powers
-- of 2t − 1, of its least-squares fit at Chebyshev nodes.
{% set coefficients = [
    '-6.717940851517e-01', '6.726432205460e-01', '4.734341752105e-02', '-4.689548216096e-02',
    '-9.874534918119e-03', '8.823558177268e-03', '1.770666117879e-03', '-2.339277722472e-03',
    '-1.827821402716e-04', '6.579538446933e-04', '-3.211377358559e-05', '-1.546337880597e-04',
    '1.337150391079e-05', '2.072307002384e-05',
] %}
CREATE OR REPLACE MACRO _rfair_erfc(z) AS
2 / (2 + z) * exp(
    -z * z
    {% for coefficient in coefficients %}
        + {{ coefficient }} * ((2 - z) / (2 + z)) ** {{ loop.index0 }}
    {% endfor %}
);
