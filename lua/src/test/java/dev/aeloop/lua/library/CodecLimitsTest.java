package dev.aeloop.lua.library;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Values;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The limits of cjson, cmsgpack and struct. The server's transcripts check their results. */
class CodecLimitsTest {
    private static final long MAX_BYTES = 4 << 20;
    private static final long STACK_BYTES = 1 << 20;
    private static final String TOOLS =
            """
            local function nest(levels, key)
              local value = 1
              for i = 1, levels do value = {[key] = value} end
              return value
            end
            local function fanOut(leaf, levels)
              for i = 1, levels do leaf = {leaf, leaf, leaf, leaf, leaf, leaf, leaf, leaf} end
              return leaf
            end
            local function under(pcalls, action)
              if pcalls == 0 then return action() end
              return (select(2, pcall(under, pcalls - 1, action)))
            end
            cjson.encode_max_depth(2^30)
            cjson.decode_max_depth(2^30)
            """;

    private final Lua lua = new Lua();

    @BeforeEach
    void install() {
        BaseLibrary.install(lua);
        lua.globals().set("string", StringLibrary.create(lua));
        lua.globals().set("cjson", JsonLibrary.create(lua));
        lua.globals().set("cmsgpack", MessagePackLibrary.create(lua));
        lua.globals().set("struct", StructLibrary.create(lua));
        lua.setMaxBytes(MAX_BYTES);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            textBlock =
                    """
                    cjson.encode(nest(N, 1))                              | excessive nesting (1001)
                    cjson.encode(nest(N, 'k'))                            | excessive nesting (1001)
                    cjson.decode(('['):rep(N) .. (']'):rep(N))            | (1001) at character 1001
                    cjson.decode(('{"":'):rep(N) .. 1 .. ('}'):rep(N))    | (1001) at character 4001
                    cmsgpack.unpack(string.char(0x91):rep(N) .. 'v')      | more than 1000 nested
                    cmsgpack.unpack(string.char(0x81, 1):rep(N) .. 'v')   | more than 1000 nested
                    """)
    void nestingEndsAtAThousandLevelsOnANearlyFullStack(String call, String refusal)
            throws InterruptedException, ExecutionException {
        String chunk = "return under(190, function() " + call + " return 'done' end)";

        assertThat(runOnSmallStack("local N = 1000 " + chunk)).isEqualTo("done");
        assertThat(runOnSmallStack("local N = 1001 " + chunk)).asString().contains(refusal);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cjson.encode(fanOut('leaf', 15))",
                "cjson.encode(('\\1'):rep(1e6))",
                "cjson.encode_sparse_array(false, 0) cjson.encode({[2^31 - 1] = 1})",
                "cjson.decode('[' .. ('[],'):rep(2e5) .. '1]')",
                "cjson.decode('[' .. ('1,'):rep(5e5) .. '1]')",
                "cmsgpack.pack(fanOut('leaf', 15))",
                "cmsgpack.unpack('\\221\\0\\16\\0\\0' .. ('\\144'):rep(2^20))",
                "local s = ('x'):rep(1e6) struct.pack('ssssssss', s, s, s, s, s, s, s, s)",
                "local s, t = ('x'):rep(1e6), {} for i = 1, 9 do t[i] = struct.unpack('c999999', s) end",
                "local t = {} for i = 1, 1e5 do t[i] = cjson.new() end"
            })
    void whatIsMadeCountsAgainstTheMemoryLimit(String chunk) {
        assertThatThrownBy(() -> run(chunk)).hasMessage("not enough memory");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            textBlock =
                    """
                    cmsgpack.unpack(string.char(0xdb, 0x7f, 0xff, 0xff, 0xff)) | Missing bytes
                    cmsgpack.unpack(string.char(0xdd, 0x7f, 0xff, 0xff, 0xff)) | Missing bytes
                    cmsgpack.unpack(string.char(0xdf, 0xff, 0xff, 0xff, 0xff)) | Missing bytes
                    struct.unpack('c2147483647', 'x')                          | too short
                    struct.unpack('dc0', struct.pack('d', 1e15))               | too short
                    struct.pack('c2147483647', 'x')                            | too short
                    """)
    void aDeclaredLengthTakesNoMemory(String chunk, String refusal) {
        assertThatThrownBy(() -> run(chunk)).hasMessageContaining(refusal);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            textBlock =
                    """
                    fanOut({}, 5)                                        | cjson.encode
                    '[' .. ('1,'):rep(3e4) .. '1]'                       | cjson.decode
                    fanOut(1, 5)                                         | cmsgpack.pack
                    string.char(0xdc, 128, 0) .. string.char(0xc0):rep(2^15) | cmsgpack.unpack
                    (' '):rep(3e4)                                       | struct.pack
                    ('x'):rep(3e4)                                       | struct.size
                    """)
    void theWatchdogGetsTurnsWithinOneLongCall(String input, String function) {
        Object value = run("return " + input);
        var turns = new AtomicInteger();
        lua.setWatchdog(turns::incrementAndGet);

        lua.run(run("return " + function), value);

        assertThat(turns).hasValueGreaterThan(20);
    }

    private Object run(String chunk) {
        return Values.first(lua.run(lua.compile(TOOLS + chunk, "=test")));
    }

    private Object runOnSmallStack(String chunk) throws InterruptedException, ExecutionException {
        var task = new FutureTask<>(() -> run(chunk));
        new Thread(null, task, "lua", STACK_BYTES).start();
        return task.get();
    }
}
