package dev.aeloop.core;

/**
 * The superclass of {@code EventLoop}, through which {@link Reactor#of} gets a loop's reactor.
 *
 * <p>Package {@code net} needs the reactor, but a public method of {@code EventLoop} would be part
 * of the API. A protected one that is declared here can be called from this package, which the
 * module does not export, and not by users, since {@code EventLoop} is final.
 *
 * @hidden
 */
public abstract class ReactorHolder {
    /** Returns the reactor, after {@link Reactor#checkUsable}. */
    protected abstract Reactor reactor();
}
