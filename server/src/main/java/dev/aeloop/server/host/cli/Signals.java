package dev.aeloop.server.host.cli;

import dev.aeloop.server.host.runtime.ServerThread;
import dev.aeloop.server.host.runtime.StopRequest;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/**
 * Acts on signals as Redis does. It reaches {@code sun.misc.Signal} by reflection, because javac
 * has a warning for that class which nothing suppresses.
 */
final class Signals implements InvocationHandler {
    private final ServerThread server;

    private Signals(ServerThread server) {
        this.server = server;
    }

    /** Takes SIGTERM, SIGINT and SIGHUP over from the JVM, which would exit on each. */
    static void handleFor(ServerThread server) throws IOException {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Method handle = signal.getMethod("handle", signal, handlerType);
            Object handler =
                    Proxy.newProxyInstance(
                            Signals.class.getClassLoader(),
                            new Class<?>[] {handlerType},
                            new Signals(server));
            var named = signal.getConstructor(String.class);
            handle.invoke(null, named.newInstance("TERM"), handler);
            handle.invoke(null, named.newInstance("INT"), handler);
            // Tools send SIGHUP to ask for a reload. Windows has no such signal.
            if (File.separatorChar == '/') {
                Object ignore = handlerType.getField("SIG_IGN").get(null);
                handle.invoke(null, named.newInstance("HUP"), ignore);
            }
        } catch (ReflectiveOperationException e) {
            throw new IOException(
                    "cannot handle signals, and so could not save on SIGTERM: the JVM needs the"
                            + " module jdk.unsupported, and must not have the option -Xrs",
                    e);
        }
    }

    /**
     * Called on a new thread for each signal. The argument's {@code toString} is the signal's name.
     */
    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) {
        receive(StopRequest.valueOf(arguments[0].toString()));
        return this;
    }

    private synchronized void receive(StopRequest signal) {
        if (signal == StopRequest.SIGINT && server.isStopping()) {
            server.log().warning("Received SIGINT during shutdown: exiting now, without saving");
            server.deleteTempFile();
            Runtime.getRuntime().halt(1);
        }
        server.log().notice("Received " + signal + " scheduling shutdown...");
        server.stopSoon(signal);
    }
}
