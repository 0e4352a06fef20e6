package dev.aeloop.junit;

import dev.aeloop.server.Server;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestInstanceFactoryContext;
import org.junit.jupiter.api.extension.TestInstancePreConstructCallback;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/** The JUnit extension behind {@link WithServer}. */
final class ServerExtension
        implements TestInstancePreConstructCallback,
                BeforeAllCallback,
                BeforeEachCallback,
                AfterEachCallback,
                ParameterResolver {
    private static final ExtensionContext.Namespace NAMESPACE =
            ExtensionContext.Namespace.create(ServerExtension.class);

    /**
     * Scopes construction to the test method, so that a constructor gets the server with that
     * method's directives.
     */
    @Override
    public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
        return ExtensionContextScope.TEST_METHOD;
    }

    /**
     * Starts the server early: Spring creates its context while it prepares the test instance, and
     * needs the address by then.
     */
    @Override
    public void preConstructTestInstance(TestInstanceFactoryContext unused, ExtensionContext test) {
        serverFor(test);
    }

    @Override
    public void beforeAll(ExtensionContext context) throws IllegalAccessException {
        fill(context.getRequiredTestClass(), null, context);
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IllegalAccessException {
        serverFor(context);
        shared(context).clean();
        for (Object instance : context.getRequiredTestInstances().getAllInstances()) {
            fill(instance.getClass(), instance, context);
        }
    }

    /** Resets the server, so that a leftover fault cannot affect code that runs between tests. */
    @Override
    public void afterEach(ExtensionContext context) {
        shared(context).clean();
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Server.class;
    }

    @Override
    public Server resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return serverFor(context);
    }

    /**
     * Injects the server into a class's static fields, and into the instance's fields if there is
     * an instance.
     */
    private static void fill(Class<?> type, @Nullable Object instance, ExtensionContext context)
            throws IllegalAccessException {
        Server server = serverFor(context);
        Predicate<Field> fits =
                field ->
                        field.getType() == Server.class
                                && !Modifier.isFinal(field.getModifiers())
                                && (instance != null || Modifier.isStatic(field.getModifiers()));
        for (Field field :
                ReflectionSupport.findFields(type, fits, HierarchyTraversalMode.TOP_DOWN)) {
            // On the module path, a test's package is open to JUnit and not to this module.
            // JUnit's read makes the field accessible, and unlike makeAccessible is older than
            // 5.12.
            Object present =
                    ReflectionSupport.tryToReadFieldValue(field, instance)
                            .getOrThrow(IllegalStateException::new);
            if (present == null || shared(context).hasIssued(present)) {
                field.set(instance, server);
            }
        }
    }

    private static Server serverFor(ExtensionContext context) {
        return shared(context).with(directivesOf(context));
    }

    private static List<String> directivesOf(ExtensionContext context) {
        List<String> lines = new ArrayList<>();
        ExtensionContext parent = context.getParent().orElse(null);
        if (parent != null) {
            lines.addAll(directivesOf(parent));
            // Each run of a repeated test has the same method as its parent.
            if (!context.getElement().equals(parent.getElement())) {
                AnnotationSupport.findAnnotation(context.getElement(), WithServer.class)
                        .ifPresent(annotation -> Collections.addAll(lines, annotation.value()));
            }
        }
        return lines;
    }

    /** Returns the shared server from the root store, which closes it at the end of the run. */
    private static SharedServer shared(ExtensionContext context) {
        ExtensionContext.Store store = context.getRoot().getStore(NAMESPACE);
        SharedServer shared = store.get(SharedServer.class, SharedServer.class);
        if (shared == null) {
            shared = new SharedServer();
            store.put(SharedServer.class, shared);
        }
        return shared;
    }
}
