package dev.aeloop.server.base.bytes;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobTest {
    @ParameterizedTest
    @CsvSource(
            textBlock =
                    """
                    '',      '',      a
                    **,      a,       ''
                    a*,      a,       A
                    a?c,     abc,     ac
                    *ab*c,   aabcbc,  aabcb
                    [ab]c,   bc,      cc
                    [^ab],   c,       a
                    [c-a],   b,       d
                    [ab,     b,       [
                    [^,      a,       aa
                    [^],     ],       a]
                    [a-],    ^,       -
                    [-a],    -,       ^
                    [a-,     -,       b
                    [\\]],   ],       \\
                    [a-é],   -,       b
                    \\*,     *,       a
                    a\\,     a\\,     a
                    """)
    void followsRedis(String pattern, String match, String mismatch) {
        assertThat(matches(pattern, match, false)).isTrue();
        assertThat(matches(pattern, mismatch, false)).isFalse();
    }

    @Test
    void oneStarMatchesTheEmptyText() {
        assertThat(matches("*", "", false)).isTrue();
    }

    @Test
    void anEmptyClassMatchesNothing() {
        assertThat(matches("[]", "]", false)).isFalse();
        assertThat(matches("[", "[", false)).isFalse();
    }

    @Test
    void ignoresCaseExceptForAnEscapeInAClass() {
        assertThat(matches("A[B][C-E]\\Fg", "abdfG", true)).isTrue();
        assertThat(matches("[\\A]", "a", true)).isFalse();
    }

    @Test
    void manyStarsNeitherExplodeNorOverflowTheStack() {
        assertThat(matches("a*".repeat(1000) + "b", "a".repeat(100_000), false)).isFalse();
        assertThat(matches("*".repeat(50_000) + "a", "a".repeat(100_000), false)).isTrue();
    }

    @Test
    void overAThousandInnerRunsOfStarsMatchNothing() {
        assertThat(matches("**?".repeat(1000) + "**", "a".repeat(3000), false)).isTrue();
        assertThat(matches("*?".repeat(1001), "a".repeat(3000), false)).isFalse();
    }

    private static boolean matches(String pattern, String text, boolean ignoreCase) {
        return Glob.matches(Bytes.of(pattern), Bytes.of(text), ignoreCase);
    }
}
