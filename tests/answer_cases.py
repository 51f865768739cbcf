"""Typed answers and the feedback that they must get, in a notebook and in the page alike."""

from fractions import Fraction

RIGHT, WRONG, UNREADABLE, INEXACT = "Right.", "Not yet.", "Write a number", "Close, but the answer"
# Each case is (answer, slips, {the start of the feedback: the texts that get it}).
ANSWER_CASES = [
    (
        Fraction(5, 9410),
        {0.05: "that is the miss rate"},
        {
            RIGHT: ["5/9,410", "1 in 1,882", "5 out of 9410", " 1 / 1882 ", "0.00053", "0,053 %"]
            + ["5.3e-4", "5.3 × 10^-4", "5.3x10⁻⁴", "5.3*10**-4", "1882^-1", "1882^(-1)", "1⁄1882"],
            "Not quite: that is the miss rate": ["0.05", "５％", "1 in 20", ".05"],
            "Close, but not right": ["0.00054"],
            "Close, but give at least 2": ["0.0005"],
            "Did you mean 0.053%?": ["0.053"],
            "Did you mean 5%?": ["5"],
            WRONG: ["−0.00053", "1,882", "1 in 1.882", "0"],
            UNREADABLE: ["", "x", "1/0", "1e999", "1/1e999", "1/9^999", "0^-1", "1/0^-1", "1" * 201]
            + [".00053.", "1,88,2", "1 in", "in 4", "1/2/3", "2^2^2", "1½", "<b>1</b>", "٣", "NaN"],
        },
    ),
    (
        2**21,
        {42: "multiply, do not add"},
        {
            RIGHT: ["2,097,152", "2097152", "2^21", "2**21", "2²¹", "2,097,152.0", "2.097152e6"],
            INEXACT: ["2097000", "2,097,151", "2097152.5", "2.1e6"],
            "Not quite: multiply": ["42"],
            WRONG: ["221", "-2^21", "2^20"],
        },
    ),
    (2**50, {}, {RIGHT: ["2^50", "1,125,899,906,842,624"], INEXACT: ["1125899906842625"]}),
    (0, {}, {RIGHT: ["0", "0%", "-0"], WRONG: ["1e-6"]}),
    (-4, {}, {RIGHT: ["−4", "-2^2", "–4"], WRONG: ["4"]}),
    (
        0.85,
        {},
        {
            RIGHT: ["85%", "≈ 0.85", "~85%", "0,85", "0,850", "17/20"],
            "Did you mean 85%?": ["85", " ８５ "],
            UNREADABLE: ["≈", "0.8 ≈ 0.85"],
            WRONG: ["70", "8500%", "170/2"],
        },
    ),
    (0.5, {}, {RIGHT: ["½", "1/2^1", "2⁻¹"]}),
    (8.5, {}, {RIGHT: ["8,5"], WRONG: ["850"]}),
]
