package dev.aeloop.server.features.acl;

/** An invalid ACL rule. The message never quotes the rule, which may hold a password. */
final class RuleException extends RuntimeException {
    private static final long serialVersionUID = 1;

    RuleException(String reason) {
        super(reason, null, false, false);
    }

    static RuleException syntax() {
        return new RuleException("Syntax error");
    }
}
