package dev.aeloop.server.features.scripting;

import dev.aeloop.server.base.resp.Protocol;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CallingScript;
import dev.aeloop.server.dispatch.metadata.CommandFlag;

/** One execution of a script. */
final class ScriptRun implements CallingScript {
    final Call call;
    final Script script;

    /** The protocol of the replies that the script gets, as set by {@code redis.setresp}. */
    Protocol protocol = Protocol.RESP2;

    boolean written;
    boolean killed;

    ScriptRun(Call call, Script script) {
        this.call = call;
        this.script = script;
    }

    boolean isReadOnly() {
        return call.command().has(CommandFlag.READONLY) || script.declares(ScriptFlag.NO_WRITES);
    }

    /** Tells whether killing it now leaves no script, transaction or replay half done. */
    boolean isSafeToKill() {
        return !written && !call.isInner() && !call.client().is(ClientFlag.REPLAYING);
    }

    @Override
    public boolean hasWritten() {
        return written;
    }

    /**
     * A script that declares flags was checked against {@code maxmemory} once, before it started.
     */
    @Override
    public boolean allowsOom() {
        return script.flags() != null;
    }

    @Override
    public boolean allowsStale() {
        return script.declares(ScriptFlag.ALLOW_STALE);
    }
}
