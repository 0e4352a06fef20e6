package dev.aeloop.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclEntryPermission;
import java.nio.file.attribute.AclEntryType;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Permissions on file systems that have no POSIX ones. */
class SocketFilesTest {
    private static final UserPrincipal OWNER = () -> "owner";
    private static final List<AclEntry> INHERITED =
            List.of(
                    AclEntry.newBuilder()
                            .setType(AclEntryType.ALLOW)
                            .setPrincipal(() -> "users")
                            .setPermissions(AclEntryPermission.WRITE_DATA)
                            .build());

    private static final class WindowsFile implements AclFileAttributeView {
        private List<AclEntry> acl = INHERITED;

        @Override
        public String name() {
            return "acl";
        }

        @Override
        public List<AclEntry> getAcl() {
            return acl;
        }

        @Override
        public void setAcl(List<AclEntry> acl) {
            this.acl = acl;
        }

        @Override
        public UserPrincipal getOwner() {
            return OWNER;
        }

        @Override
        public void setOwner(UserPrincipal owner) {
            throw new UnsupportedOperationException();
        }
    }

    private final WindowsFile file = new WindowsFile();

    @ParameterizedTest
    @ValueSource(strings = {"rwx------", "rwxrwx---", "rwxr-xr-x"})
    void anAccessListAllowsTheOwnerAlone(String mode) throws IOException {
        SocketFiles.restrict(file, PosixFilePermissions.fromString(mode));
        assertThat(file.acl).extracting(AclEntry::principal).containsExactly(OWNER);
        assertThat(file.acl.get(0).permissions())
                .contains(AclEntryPermission.WRITE_DATA, AclEntryPermission.DELETE);
    }

    @Test
    void aSocketForEveryoneKeepsItsAccessList() throws IOException {
        SocketFiles.restrict(file, PosixFilePermissions.fromString("rwxrwxrwx"));
        assertThat(file.acl).isEqualTo(INHERITED);
    }

    @Test
    void withNeitherKindTheErrorNamesThePath(@TempDir Path folder) throws IOException {
        try (var zip = FileSystems.newFileSystem(folder.resolve("a.zip"), Map.of("create", true))) {
            Path socket = Files.createFile(zip.getPath("/redis.sock"));
            assertThatThrownBy(() -> SocketFiles.restrict(socket, Set.of()))
                    .isInstanceOf(IOException.class)
                    .hasMessage("/redis.sock: its file system has no permissions");
        }
    }
}
