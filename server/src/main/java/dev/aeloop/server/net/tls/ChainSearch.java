package dev.aeloop.server.net.tls;

import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Looks for a chain from a peer's certificate to a trusted one that passes a check. There may be
 * several, as when an authority has been renewed. A chain goes on upwards through the trusted
 * certificates for as long as it can, so that a root's limits hold for a trusted intermediate too.
 */
final class ChainSearch {
    interface Check {
        void check(List<X509Certificate> chain) throws CertificateException;
    }

    /** Bounds the search, since a peer could send certificates that all sign each other. */
    private static final int MAX_SIGNATURES = 64;

    private final List<X509Certificate> trusted;
    private final List<X509Certificate> candidates;
    private final Check check;
    private final List<X509Certificate> chain = new ArrayList<>();
    private int signatureCount;
    private @Nullable CertificateException firstFailure;

    private ChainSearch(List<X509Certificate> sent, List<X509Certificate> trusted, Check check) {
        this.trusted = trusted;
        this.check = check;
        candidates = new ArrayList<>(trusted);
        sent.stream().filter(each -> !trusted.contains(each)).forEach(candidates::add);
    }

    /** Returns if some chain passes the check, and otherwise throws the first chain's failure. */
    static void require(List<X509Certificate> sent, List<X509Certificate> trusted, Check check)
            throws CertificateException {
        var search = new ChainSearch(sent, trusted, check);
        if (sent.isEmpty() || !search.passesWith(sent.get(0))) {
            throw search.firstFailure != null
                    ? search.firstFailure
                    : new CertificateException("no trusted authority has signed the certificate");
        }
    }

    private boolean passesWith(X509Certificate next) {
        chain.add(next);
        boolean passes = passes(next);
        chain.remove(chain.size() - 1);
        return passes;
    }

    private boolean passes(X509Certificate last) {
        boolean isTrusted = trusted.contains(last);
        boolean hasIssuer = false;
        if (!isTrusted || !signed(last, last)) {
            for (X509Certificate issuer : isTrusted ? trusted : candidates) {
                if (!chain.contains(issuer) && isIssuer(issuer, last)) {
                    hasIssuer = true;
                    if (passesWith(issuer)) {
                        return true;
                    }
                }
            }
        }
        if (!isTrusted || hasIssuer || signatureCount > MAX_SIGNATURES) {
            return false;
        }
        try {
            check.check(List.copyOf(chain));
            return true;
        } catch (CertificateException e) {
            firstFailure = firstFailure == null ? e : firstFailure;
            return false;
        }
    }

    private boolean isIssuer(X509Certificate issuer, X509Certificate subject) {
        return issuer.getSubjectX500Principal().equals(subject.getIssuerX500Principal())
                && ++signatureCount <= MAX_SIGNATURES
                && signed(issuer, subject);
    }

    static boolean signed(X509Certificate issuer, X509Certificate subject) {
        if (!issuer.getSubjectX500Principal().equals(subject.getIssuerX500Principal())) {
            return false;
        }
        try {
            subject.verify(issuer.getPublicKey());
            return true;
        } catch (GeneralSecurityException e) {
            return false;
        }
    }
}
