package dev.aeloop.server.net.tls;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The expected lists are those of {@code openssl ciphers}, less the suites that are left out here.
 */
class CipherListTest {
    private static final List<String> SUITES =
            List.of(
                    "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
                    "TLS_DHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
                    "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
                    "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256",
                    "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
                    "TLS_AES_128_GCM_SHA256");

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    DEFAULT:!MEDIUM                                    | 01234
                    HIGH:!aNULL:!SHA1:!SHA256                          | 012
                    EECDH+AESGCM:EDH+CHACHA20                          | 021
                    ECDHE-RSA-AES256-SHA,ECDHE-RSA-AES128-GCM-SHA256   | 42
                    ALL:!RSA:!aECDSA:ECDSA                             | 1234
                    ALL:-ECDSA:ECDSA:+DHE                              | 23401
                    AES128:AES256:@STRENGTH                            | 0423
                    ALL:!TLSv1:!DHE-RSA-CHACHA20-POLY1305              | 023
                    """)
    void aListSelectsAndOrders(String list, String indices) {
        assertThat(CipherList.select(list, SUITES))
                .isEqualTo(indices.chars().mapToObj(digit -> SUITES.get(digit - '0')).toList());
    }
}
