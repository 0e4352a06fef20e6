package dev.aeloop.server.host.runtime;

import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.durability.persistence.Persistence;
import dev.aeloop.server.features.acl.AccessControl;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * What an {@link LifecycleHooks} may use of a server.
 *
 * @param catchUp runs the requests that are waiting to be batched. They count on meeting no gate,
 *     so it has to come before anything that may add one.
 * @param stopping tells whether the data has had its last save, so that no command may run
 * @param beforeFlush sets what runs in every tick, once its writes are logged and before its
 *     replies leave
 */
public record ServerInternals(
        CoreServices core,
        Persistence persistence,
        AccessControl access,
        Runnable catchUp,
        BooleanSupplier stopping,
        Consumer<Runnable> beforeFlush) {}
