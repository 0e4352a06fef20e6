package dev.aeloop.server.features.scripting;

import dev.aeloop.lua.Closure;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.LuaError;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Sha1;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.dispatch.command.CommandException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The scripts that clients have sent, by SHA-1, and the Lua state that they share. */
final class ScriptCache {
    // Estimates of a compiled script's size.
    private static final int BYTES_PER_SCRIPT = 512;
    private static final int BYTES_PER_SOURCE_BYTE = 16;

    private final Config config;
    private final LazyLua lua;
    private final Map<String, Script> scripts = new HashMap<>();

    /** The sizes of the scripts that came only by EVAL, oldest first. These may be evicted. */
    private final Map<String, Long> evictable = new LinkedHashMap<>();

    private long bytes;

    ScriptCache(Config config, LazyLua lua) {
        this.config = config;
        this.lua = lua;
    }

    Lua lua() {
        return lua.get();
    }

    @Nullable Script find(String sha) {
        return scripts.get(sha);
    }

    /** Returns a source's script, which is compiled if it is new. */
    Script add(Bytes source) {
        String sha = Sha1.hex(source);
        Script script = scripts.get(sha);
        if (script == null) {
            script = compile(sha, source);
            long size = BYTES_PER_SCRIPT + (long) source.length() * BYTES_PER_SOURCE_BYTE;
            makeRoom(size);
            scripts.put(sha, script);
            evictable.put(sha, size);
            bytes += size;
        }
        return script;
    }

    /** Keeps a script until the next flush. */
    void pin(Script script) {
        evictable.remove(script.name());
    }

    private Script compile(String sha, Bytes source) {
        Set<ScriptFlag> flags = Shebang.scriptFlags(source);
        try {
            Closure body = lua().compile(Shebang.body(source.toString()), "@user_script");
            return new Script(sha, body, flags, Script.Kind.SCRIPT);
        } catch (LuaError error) {
            throw new CommandException(
                    "ERR Error compiling script (new function): " + error.getMessage());
        }
    }

    private void makeRoom(long size) {
        long maxBytes = LazyLua.maxBytes(config);
        if (size > maxBytes) {
            throw new CommandException("OOM The script is too large for script-max-memory.");
        }
        while (bytes + size > maxBytes) {
            if (evictable.isEmpty()) {
                throw new CommandException(
                        "OOM The loaded scripts fill script-max-memory. Use SCRIPT FLUSH.");
            }
            Map.Entry<String, Long> oldest =
                    Map.Entry.copyOf(evictable.entrySet().iterator().next());
            evictable.remove(oldest.getKey());
            scripts.remove(oldest.getKey());
            bytes -= oldest.getValue();
        }
    }

    void flush() {
        scripts.clear();
        evictable.clear();
        bytes = 0;
        lua.discard();
    }

    void describe(InfoFields out) {
        long stateBytes = lua.usedBytes();
        out.addBytes("used_memory_lua", stateBytes)
                .add("used_memory_vm_eval", stateBytes)
                .add("used_memory_scripts_eval", bytes)
                .add("number_of_cached_scripts", scripts.size());
    }
}
