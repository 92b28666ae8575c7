"""The compiled parser and formatter of text lines."""

import io

import numpy as np

from wordvane.formats import text_lines


def test_parse_block_matches_parse_line():
    rng = np.random.default_rng(0)
    values = rng.normal(size=3000) * 10.0 ** rng.integers(-46, 37, 3000)
    halfway = (np.float32(values).astype(float) + np.nextafter(np.float32(values), 9)) / 2
    unusual_texts = ["+1", ".5", "5.", "1E+3", "-0", "1e-400", "0" * 30 + "1", "9" * 30, "1.0\r"]
    texts = [
        template % value
        for value in [*values, *halfway]
        for template in ("%.5g", "%.9g", "%.18e", "%.6f", "%.17g")
    ]
    rows = [f"w{i} {text} 1.5" for i, text in enumerate(texts + unusual_texts)] + [
        "",
        "a b 1.0\t 2.0 \r",
    ]
    block = "\n".join(rows).encode()
    parsed = text_lines.parse_block(block, 2)
    assert parsed.error_message is None and parsed.words[-2:] == [
        rows[-3].split()[0].encode(),
        b"a b",
    ]
    assert (
        parsed.rows[:-1, 0].tobytes()
        == np.float32(list(map(float, texts + unusual_texts))).tobytes()
    )
    for _ in range(3000):
        line = "a 1 " + "".join(rng.choice(list("0123.e-+ \tn_"), rng.integers(1, 7)))
        parsed = text_lines.parse_block(f"x 1 2\n{line}\ny 3 4\n".encode(), 2)
        try:
            word, values = text_lines.parse_line(line.encode(), 2)
        except text_lines.LineError as error:
            assert (parsed.words, parsed.line_count, parsed.error_message) == (
                [b"x"],
                1,
                str(error),
            )
        else:
            assert (parsed.words[1], parsed.rows[1].tobytes()) == (
                word,
                np.float32(values).tobytes(),
            )


def test_write_vector_lines_is_exact_and_short():
    values = np.random.default_rng(0).integers(0, 2**32, 200_000, np.uint32).view(np.float32)
    values[~np.isfinite(values)] = 0
    expected_texts = [
        "0.1",
        "-0.0",
        "1.0",
        "120000.0",
        "0.00025",
        "1e-05",
        "-1.5e+20",
        "3.4028235e+38",
    ]
    values[:8], values[8:285] = expected_texts, np.ldexp(np.float32(1), np.arange(-149, 128))
    output = io.BytesIO()
    text_lines.write_vector_lines(
        output, [b""] * 2000, np.frombuffer(values.tobytes(), "f4").reshape(2000, -1), b" "
    )
    texts = output.getvalue().decode().split()
    assert texts[:8] == expected_texts
    assert np.float32(list(map(float, texts))).tobytes() == values.tobytes()
