package dev.aeloop.server.features.acl;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.client.AuthState;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.command.AclChecker;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.features.pubsub.Broker;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Who each client is, and what it may do. A client's standing is worked out when it or its user
 * changes, so that the requests of one with every right are never looked at.
 */
public final class Authenticator implements AclChecker {
    private final Users users;
    private final Clients clients;
    private final Broker broker;
    private final AclLog denials;

    Authenticator(Users users, Clients clients, Broker broker, AclLog denials) {
        this.users = users;
        this.clients = clients;
        this.broker = broker;
        this.denials = denials;
    }

    /** Makes the caller a user, or else throws and leaves it as it was. */
    public void logIn(Call call, Bytes name, Bytes password) {
        // Hashing comes first, so that the time taken does not tell whether the user exists.
        String hash = Passwords.hash(password.toString());
        User user = users.named(name.toString());
        if (user == null || !user.accepts(hash)) {
            denials.add(call, new Denial(Denial.Reason.AUTH, 0), name);
            throw new CommandException(
                    "WRONGPASS invalid username-password pair or user is disabled.");
        }
        call.client().setUser(user.name, /* loggedIn= */ true);
        updateAuthState(call.client());
    }

    /** Is {@link #logIn} for the default user, who has to have a password. */
    public void logInAsDefault(Call call, Bytes password) {
        if (users.defaultUser().passwords.acceptsAny()) {
            throw new CommandException(
                    "ERR AUTH <password> called without any password configured for the default"
                            + " user. Are you sure your configuration is correct?");
        }
        logIn(call, Bytes.of(User.DEFAULT), password);
    }

    /** Makes a client what a new one is. */
    void reset(Client client) {
        client.setUser(User.DEFAULT, users.defaultUser().isOpenToAll());
        updateAuthState(client);
    }

    /**
     * Replaces a user, and closes its clients that are subscribed to what it may no longer hear.
     */
    void update(User user, @Nullable Client caller) {
        boolean existed = hasUser(user.name);
        users.put(user);
        for (Client client : existed ? clients.all() : List.<Client>of()) {
            if (client.user().equals(user.name)) {
                updateAuthState(client);
                if (client.is(ClientFlag.SUBSCRIBED)
                        && !broker.allSubscriptionsMatch(
                                client, user::mayUseChannel, user::mayUsePattern)) {
                    close(client, caller);
                }
            }
        }
    }

    /** Closes the clients of users that are gone. */
    void closeClientsOf(Predicate<String> gone, @Nullable Client caller) {
        for (Client client : clients.all()) {
            if (gone.test(client.user())) {
                // The rest of the caller's transaction still runs.
                reset(client);
                close(client, caller);
            }
        }
    }

    private static void close(Client client, @Nullable Client caller) {
        if (client == caller) {
            client.closeAfterReply();
        } else {
            client.close();
        }
    }

    private void updateAuthState(Client client) {
        User user = users.named(client.user());
        if (!client.hasSocket()) {
            client.setAuthState(AuthState.UNRESTRICTED);
        } else if (user == null || !(client.isAuthenticated() || user.isOpenToAll())) {
            client.setAuthState(AuthState.UNAUTHENTICATED);
        } else {
            client.setAuthState(
                    user.mayDoAnything() ? AuthState.UNRESTRICTED : AuthState.RESTRICTED);
        }
    }

    @Override
    public void check(Call call) {
        Client client = call.client();
        Command command = call.command();
        if (command.has(CommandFlag.NO_AUTH)) {
            return;
        }
        User user = users.named(client.user());
        if (user == null || client.requiresAuth()) {
            throw new CommandException("NOAUTH Authentication required.");
        }
        Denial denial = user.denialOf(command, call.request());
        if (denial != null) {
            denials.add(call, denial, Bytes.of(user.name));
            throw new CommandException(denial.reply(call));
        }
        if (command.hasMovableKeys() && !user.readsAllKeysIn(command, call.request())) {
            call.restrictToNamedKeys();
        }
    }

    @Override
    public boolean permits(Client client, Command command, Request request) {
        User user = users.named(client.user());
        return user != null && user.denialOf(command, request) == null;
    }

    @Override
    public boolean hasUser(String name) {
        return users.named(name) != null;
    }
}
