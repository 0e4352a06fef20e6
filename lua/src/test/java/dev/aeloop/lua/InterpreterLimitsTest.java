package dev.aeloop.lua;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each limit on a script ends it with a Lua error, and leaves the state fit for the next. */
class InterpreterLimitsTest {
    private static final long STACK_BYTES = 1 << 20;
    private static final long MAX_BYTES = 1 << 20;
    private static final String NO_MEMORY = "! \"not enough memory\"";

    private final Lua lua = Outcome.newState();
    private final AtomicInteger turns = new AtomicInteger();

    private String run(String chunk) {
        return Outcome.of(lua, chunk);
    }

    private String runOnSmallStack(String chunk) throws InterruptedException, ExecutionException {
        var task = new FutureTask<>(() -> run(chunk));
        new Thread(null, task, "lua", STACK_BYTES).start();
        return task.get();
    }

    @AfterEach
    void theStateStillWorks() {
        lua.setWatchdog(() -> {});
        assertThat(
                        run(
                                "return coroutine.running(), pcall(coroutine.wrap(function() return 1 end))"))
                .isEqualTo("= nil, true, 1");
    }

    @Test
    void thereAreAtMost20000Frames() {
        run("function down(n) if n > 1 then down(n - 1) end end");
        assertThat(run("down(19999)")).isEqualTo("=");
        assertThat(run("down(20000)")).isEqualTo("! \"case:1: stack overflow\"");
        assertThat(run("return pcall(down, 1e9)")).isEqualTo("= false, \"case:1: stack overflow\"");
        assertThat(run("return coroutine.resume(coroutine.create(down), 1e9)"))
                .isEqualTo("= false, \"case:1: stack overflow\"");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "function f(n) if n == 0 then return 'done' end return f(n - 1) end",
                "function f(n, ...) if n == 0 then return ... end return f(n - 1, 'done') end",
                "f = setmetatable({}, {__call = function(f, n) if n == 0 then return 'done' end return f(n - 1) end})"
            })
    void tailCallsTakeNeitherFramesNorMemory(String definition) {
        lua.setMaxBytes(MAX_BYTES);
        assertThat(run(definition + " return f(5e4)")).isEqualTo("= \"done\"");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "local _, e = pcall(f) error(e, 0)",
                "coroutine.wrap(f)()",
                "return setmetatable({}, {__index = f}).x",
                "setmetatable({}, {__newindex = f}).x = 1",
                "return setmetatable({}, {__concat = f}) .. ''",
                "return -setmetatable({}, {__unm = f})",
                "tostring(setmetatable({}, {__tostring = f}))",
                "string.gsub('a', '.', f)",
                "string.gsub('a', '.', setmetatable({}, {__index = f}))",
                "table.sort({1, 2}, f)",
                "table.foreach({1}, f)",
                "local _, e = load(f) error(e, 0)"
            })
    void callsThroughJavaNestLessThan200Deep(String body)
            throws InterruptedException, ExecutionException {
        assertThat(runOnSmallStack("n = 0 function f() n = n + 1 " + body + " end f()"))
                .endsWith("C stack overflow\"");
        assertThat((Double) lua.globals().get("n")).isBetween(190.0, 200.0);
    }

    @Test
    void theParserAndPatternsHaveRoomAtTheDeepestCall()
            throws InterruptedException, ExecutionException {
        String chunk =
                """
                local function under(levels)
                  if levels > 0 then return (('a'):gsub('.', function() return under(levels - 1) end)) end
                  assert(loadstring('return ' .. ('f{'):rep(197) .. ('}'):rep(197)))
                  assert(loadstring(('function f() '):rep(198) .. ('end '):rep(198)))
                  return ('a'):rep(500):find(('a?'):rep(500))
                end
                return under(195)
                """;
        assertThat(runOnSmallStack(chunk)).isEqualTo("= \"1\"");
    }

    @ParameterizedTest
    @CsvSource({
        "'x = ', '(', 1, ')'",
        "'x = ', '{', 1, '}'",
        "'x = ', '- ', 1, ''",
        "'x = ', '1 ^ ', 1, ''",
        "'x = ', 'x[', 1, ']'",
        "'', 'do ', '', 'end '",
        "'', 'if x then ', '', 'end '",
        "'', 'function f() ', '', 'end '"
    })
    void sourceNestsLessThan200Deep(String start, String opening, String middle, String closing) {
        assertThat(run(start + opening.repeat(10_000) + middle + closing.repeat(10_000)))
                .isEqualTo("! \"case:1: chunk has too many syntax levels\"");
    }

    @ParameterizedTest
    @CsvSource({
        "0, ' + 1', '', 20000",
        "'#(0', ' .. 1', ')', 20001",
        "nil, ' or 1', '', 1",
        "1, ' == 1', '', false",
        "_G, ._G, ' == _G', true"
    })
    void aChainMayHaveAnyLength(String first, String link, String end, String result)
            throws InterruptedException, ExecutionException {
        assertThat(runOnSmallStack("return " + first + link.repeat(20_000) + end))
                .isEqualTo("= " + result);
    }

    @Test
    void aFunctionHasAtMost200Locals() {
        assertThat(run("local " + names(200))).isEqualTo("=");
        assertThat(run("local " + names(201)))
                .isEqualTo("! \"case:1: main function has more than 200 local variables\"");
    }

    @Test
    void aFunctionHasAtMost60Upvalues() {
        String start = "local " + names(61) + " function f() return ";
        assertThat(run(start + names(60) + " end")).isEqualTo("=");
        assertThat(run(start + names(61) + " end"))
                .isEqualTo("! \"case:1: function at line 1 has more than 60 upvalues\"");
    }

    private static String names(int count) {
        return IntStream.range(0, count).mapToObj(i -> "v" + i).collect(joining(", "));
    }

    @Test
    void aBuiltinsArgumentsAndResultsAreAtMost8000() {
        assertThat(run("return #{unpack({}, 1, 7997)}")).isEqualTo("= 0");
        assertThat(run("unpack({}, 1, 7998)")).endsWith("too many results to unpack\"");
        assertThat(run("unpack({}, -2^31, 2^31 - 1)")).endsWith("too many results to unpack\"");
        assertThat(run("return #{('a'):rep(7997):byte(1, -1)}")).isEqualTo("= 7997");
        assertThat(run("('a'):rep(7998):byte(1, -1)")).endsWith("(string slice too long)\"");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "local s = 'a' while true do s = s .. s end",
                "local t = {} while true do t[#t + 1] = true end",
                "local t = {} for i = 1, 1e9 do t[-i] = true end",
                "local t while true do t = {t} end",
                "local t while true do t = setmetatable({}, t) end",
                "local f while true do local g = f f = function() return g end end",
                "local function f(...) return f(1, 2, 3, 4, 5, 6, 7, 8, 9, ...) end f()",
                "local c while true do local d = coroutine.wrap(function(_) coroutine.yield() end) d(c) c = d end",
                "local function f(s) f(s .. 'a') end f('')",
                "local t = {} for i = 0, 28 do t[5 * 2^i] = 1 end for i = 1, 4 do t[i] = 1 end table.sort(t)",
                "loadstring('return 1' .. ('<a'):rep(1e4))",
                "load(function() return '     ' end)"
            })
    void noPcallOrCoroutineOutlivesTheMemoryLimit(String body) {
        lua.setMaxBytes(MAX_BYTES);
        String function = "function() " + body + " end";
        assertThat(run("pcall(" + function + ")")).isEqualTo(NO_MEMORY);
        assertThat(run("coroutine.resume(coroutine.create(" + function + "))"))
                .isEqualTo(NO_MEMORY);
    }

    /** The table is made first, so that its own growth does not trigger a memory estimate. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "string.char(65)",
                "string.format('')",
                "table.concat(t, '', 1, 0)",
                "string.gmatch('', '')",
                "coroutine.wrap(f)",
                "loadstring('')",
                "select(2, pcall(f))"
            })
    void smallValuesCount(String value) {
        lua.setMaxBytes(MAX_BYTES);
        String table = "local t, f = {}, function() x() end for i = 1, 2^15 do t[i] = true end ";
        assertThat(run(table)).isEqualTo("=");
        assertThat(run(table + "for i = 1, #t do t[i] = " + value + " end")).isEqualTo(NO_MEMORY);
    }

    @Test
    void numbersCountBeforeTheyReplaceOtherValues() {
        run("t = {} for i = 1, 2^15 do t[i] = true end");
        long before = lua.usedBytes();
        run("for i = 1, #t do t[i] = i end");
        assertThat(lua.usedBytes()).isEqualTo(before).isGreaterThan(24 << 15);
    }

    @Test
    void theNamesInCompiledCodeCount() {
        lua.setMaxBytes(MAX_BYTES);
        String chunk =
                """
                local t = {}
                for i = 1, 1000 do
                  local name = ('a'):rep(1e4) .. i
                  t[i] = loadstring('local ' .. name .. ' ' .. name .. '()', '=')
                end
                """;
        assertThat(run(chunk)).isEqualTo(NO_MEMORY);
    }

    @Test
    void aListOfResultsCounts() {
        lua.setMaxBytes(MAX_BYTES);
        String chunk = "local function f(n) if n > 0 then return %s f(n - 1) end end f(300)";
        assertThat(run(chunk.formatted("n, ".repeat(100)))).isEqualTo(NO_MEMORY);
    }

    @Test
    void aConcatenationLetsGoOfWhatItHasJoined() {
        var meta = new Table(lua).define("__concat", unused -> "result");
        var object = new Table(lua);
        object.setMetatable(meta);
        Object[] operands = {object, object, object, "a", "b"};

        lua.operators.concatenate(operands);

        assertThat(operands).containsExactly("result", null, null, null, null);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "local t = {i, {i}, x = i}",
                "local s = ('a'):rep(1000) .. i",
                "coroutine.wrap(function() coroutine.yield() end)()",
                "pcall(error, 'a' .. i)",
                "loadstring('return ' .. i)"
            })
    void garbageDoesNotCount(String body) {
        lua.setMaxBytes(MAX_BYTES);
        assertThat(run("for i = 1, 1e4 do " + body + " end")).isEqualTo("=");
    }

    @Test
    void aLongStringInSourceTakesLittleMoreThanItsLength() {
        lua.setMaxBytes(MAX_BYTES);
        assertThat(run("return #'" + "a".repeat(100_000) + "'")).isEqualTo("= 100000");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spin()",
                "repeat until false",
                "for i = 1, 1, 0 do end",
                "for _ in type, 1 do end",
                "local function f() return f() end f()",
                "while true do pcall(spin) end",
                "while true do xpcall(spin, spin) end",
                "while true do xpcall(error, spin) end",
                "while true do load(spin) end",
                "while true do coroutine.resume(coroutine.create(spin)) end",
                "while true do pcall(coroutine.wrap(function() pcall(spin) end)) end",
                "pcall(table.sort, {1, 2}, spin)",
                "pcall(function() return setmetatable({}, {__index = spin}).x end)"
            })
    void nothingOutlivesAKill(String chunk) {
        run("function spin() while true do end end");
        lua.setWatchdog(() -> {
            if (turns.incrementAndGet() == 10) {
                throw LuaError.fatal("killed");
            }
        });
        assertThat(run(chunk)).isEqualTo("! \"killed\"");
    }

    /** Each of these makes few jumps and calls, but much work between them. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            textBlock =
                    """
                    f = loadstring('local a = 1' .. (' a = a + a'):rep(1e4)) | for i = 1, 200 do f() end
                    s = ('do end '):rep(1e4)                                 | loadstring(s)
                    p = ('a?'):rep(9) .. '[' .. ('b'):rep(2e3) .. ']*c'      | string.find('a', '^' .. ('a?'):rep(30) .. p)
                    function f(...) for i = 1, 99 do (function() end)(...) end end | f(unpack({}, 1, 999))
                    """)
    void theWatchdogGetsTurnsInLongSteps(String preparation, String work) {
        run(preparation);
        lua.setWatchdog(turns::incrementAndGet);
        assertThat(run(work)).isEqualTo("=");
        assertThat(turns).hasValueGreaterThan(20);
    }
}
