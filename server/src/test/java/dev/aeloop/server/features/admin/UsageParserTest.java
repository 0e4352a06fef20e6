package dev.aeloop.server.features.admin;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UsageParserTest {
    @ParameterizedTest
    @CsvSource(
            delimiterString = " => ",
            textBlock =
                    """
                    key [key ...] timeout => key+ timeout
                    key [member [member ...]] => key member+?
                    key field value [field value ...] => key (field value)+
                    key [NX|XX] [GET] [EX seconds|KEEPTTL] => key (NX|XX)? GET? (EX:seconds|KEEPTTL)?
                    [WEIGHTS weight [weight ...]] => WEIGHTS:weight+?
                    [GET pattern [GET pattern ...]] => GET:pattern++?
                    [GET type offset ...] => (GET:type offset)+?
                    [AGGREGATE <SUM|MIN>] => AGGREGATE:(SUM|MIN)?
                    <MAXLEN|MINID> [=|~] <*|id> => (MAXLEN|MINID) (=|~)? (*|id)
                    STREAMS key [key ...] id [id ...] => STREAMS:key+ id+
                    <A x|B y> [<A x|B y> ...] => (A:x|B:y)+
                    <ON|OFF> => (ON|OFF)
                    """)
    void findsTheStructure(String syntax, String outline) {
        assertEquals(outline, outline(UsageParser.parse(syntax), " "));
    }

    @ParameterizedTest
    @ValueSource(strings = {"[key", "key]", "<a|b]", "[]", "a||b", "key ON|OFF", "key ..."})
    void refusesMalformedSyntax(String syntax) {
        assertThrows(IllegalArgumentException.class, () -> UsageParser.parse(syntax));
    }

    private static String outline(List<CommandArgument> arguments, String separator) {
        return arguments.stream().map(UsageParserTest::outline).collect(joining(separator));
    }

    private static String outline(CommandArgument argument) {
        String token = argument.token().isEmpty() ? "" : argument.token() + ":";
        String body =
                switch (argument.kind()) {
                    case KEYWORD -> argument.token();
                    case VALUE -> token + argument.name();
                    case BLOCK -> token + "(" + outline(argument.parts(), " ") + ")";
                    case CHOICE -> token + "(" + outline(argument.parts(), "|") + ")";
                };
        String repetition =
                switch (argument.repetition()) {
                    case ONCE -> "";
                    case WITHOUT_TOKEN -> "+";
                    case WITH_TOKEN -> "++";
                };
        return body + repetition + (argument.optional() ? "?" : "");
    }
}
