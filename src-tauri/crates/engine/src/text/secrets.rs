//! Which files look secret, whether or not an ignore rule says so. Agents are never given their contents.

use crate::model::is_among;
use std::sync::LazyLock;

use regex_lite::Regex;

/// Keys and tokens that their issuers mark with a prefix. The empty group is for [`mask`](super::mask).
pub(super) const TOKEN: &str = r"()\b(?:(?:sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|pypi-|whsec_|shpat_|dop_v1_|SG\.|ya29\.|AKIA|ASIA|AIza|eyJ)[\w.-]{12,}";

const FOLDERS: &str = ".ssh .aws .gnupg .kube .azure .docker .secrets secrets";
const NAMES: &str = ".npmrc .yarnrc.yml .pypirc .netrc _netrc .pgpass .my.cnf .git-credentials .htpasswd .s3cfg .boto \
    .dockercfg .envrc .dev.vars .flaskenv .vault-token .vault_pass auth.json token.json local.settings.json \
    wp-config.php kubeconfig shadow gradle.properties";
const BEGINNINGS: &str = "id_rsa id_dsa id_ecdsa id_ed25519 client_secret service-account service_account serviceaccount";
/// A file looks secret if any part of its name, between dots, is one of these: `prod.env`, `.env.local`, `tls.key.bak`.
const PARTS: &str = "env pem key p8 p12 pfx ppk jks keystore kdbx gpg ovpn tfvars tfstate kubeconfig secret secrets \
    credential credentials password passwords token tokens apikey api_key api-key";
/// `env.ts` and `key.rs` are code about such things, unless what is in them says otherwise.
const CODE_ENDINGS: &str =
    "js jsx mjs cjs ts tsx rs go java kt swift c h cpp cs rb py php vue svelte css html md svg";
/// `.env.example` is meant to be shared.
const EXAMPLES: &str = "example sample template dist pub";

static SECRET_TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let private_key = r"-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY-1";
    // Stricter than for a label: `hf_hub_download` and `pk_order_items_id` are ordinary names in code.
    let token = r"\b(?:[sr]k[-_](?:live|test|proj|ant)[-_][\w-]{8,}|sk-[A-Za-z0-9]{20,}|(?:gh[pousr]|npm|hf|whsec|shpat)_[A-Za-z0-9]{20,}|(?:github_pat_|glpat-|xox[abpr]-|AIza|ya29\.)[\w-]{16,}|A[KS]IA[A-Z0-9]{16}\b)";
    let address = r"://[\w.-]+:[^\s/:@$<{%*]{3,}@";
    let assignment = r#"(?im)(?:password|passwd|secret|secret_?key|access_key|api_?key|token)["']?[ \t]*[=:][ \t]*(?:["'][^\s"'$<{]*\d[^\s"']*["']|[\w+/=-]*\d[\w+/=-]{6,}[ \t\r]*$)"#;
    Regex::new(&format!("{private_key}|{token}|{address}|(?:{assignment})")).ok()
});

/// In a settings file any literal value counts. In code, `password: string` is no secret.
static SECRET_SETTING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?i)(?:password|passwd|secret|secret_?key|api_?key|_auth|_token)["']?[ \t]*[=:][ \t]*["']?[^\s"'$<{(%]{4,}"#,
    )
    .ok()
});

/// `path` is within the project, with `/` between its names.
pub(crate) fn has_secret_name(path: &str) -> bool {
    let path = path.to_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    // Editors' backups: `name~` and `#name#`.
    let name = name.trim_end_matches('~').trim_matches('#');
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    if is_among(EXAMPLES, ending) {
        return false;
    }
    let is_code = is_among(CODE_ENDINGS, ending);
    let has_secret_word = name
        .split(['.', '-', '_'])
        .any(|word| is_among("secret secrets credentials", word));
    let has_secret_part = name.split('.').any(|part| is_among(PARTS, part))
        || [".env", "env_", "env-"]
            .iter()
            .any(|start| name.starts_with(start));
    // With any suffix: `.netrc.bak`, `.dev.vars.production`.
    let is_known = |known: &str| {
        name.strip_prefix(known)
            .is_some_and(|rest| rest.is_empty() || (!is_code && rest.starts_with('.')))
    };
    NAMES.split_whitespace().any(is_known)
        || name.starts_with("secrets.")
        || BEGINNINGS
            .split_whitespace()
            .any(|beginning| name.starts_with(beginning) && !is_code)
        || (!is_code && (has_secret_word || has_secret_part))
        || (!is_code && folders.split('/').any(|folder| is_among(FOLDERS, folder)))
}

/// Whether the text of the file with this name has a private key, a token or a password in it.
pub(crate) fn holds_secret(name: &str, text: &str) -> bool {
    let is_code = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| is_among(CODE_ENDINGS, ending));
    let finds = |secret: &Option<Regex>| secret.as_ref().is_none_or(|secret| secret.is_match(text));
    finds(&SECRET_TEXT) || (!is_code && finds(&SECRET_SETTING))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_secret() {
        let secret = ".env .ENV.local api/.env.production prod.env .env~ .env-old certs/tls.key Cert.PFX a.pem.bak id_rsa \
            .ssh/config .aws/credentials .npmrc config/secrets.yml secrets.py gcp-credentials.json prod.tfvars \
            terraform.tfstate.backup config/master.key service-account.json secrets/db.txt wp-config.php \
            .netrc.bak .pgpass.old .dev.vars.production #.env# env_prod .token token.txt api_key.txt password.txt";
        let plain = ".env.example id_rsa.pub src/env.ts src/key.rs src/token.ts shadow.css keyboard.json environment.yml README.md docs/secrets-guide.md";
        assert_eq!(
            Vec::from_iter(
                secret
                    .split_whitespace()
                    .filter(|path| !has_secret_name(path))
            ),
            [""; 0]
        );
        assert_eq!(
            Vec::from_iter(
                plain
                    .split_whitespace()
                    .filter(|path| has_secret_name(path))
            ),
            [""; 0]
        );
    }

    #[test]
    fn contents_that_look_secret() {
        let secret = [
            "-----BEGIN OPENSSH PRIVATE KEY-----\nabc",
            "const stripe = new Stripe('sk_live_notarealkey');",
            "url: postgres://app:hunter2@db/shop",
            "{ \"password\": \"hunter2\" }",
            "a: 1\napi_key: a1b2c3d4e5\n",
        ];
        let plain = [
            "from huggingface_hub import hf_hub_download",
            "const password = form.get('password');",
            "url: postgres://app:${PASSWORD}@db/shop",
            "token: string;",
            "API_KEY=\nPASSWORD=\n",
        ];
        assert_eq!(secret.map(|text| holds_secret("a.ts", text)), [true; 5]);
        assert_eq!(plain.map(|text| holds_secret("a.ts", text)), [false; 5]);
        let settings = [
            "password: swordfish",
            "password: ${PASSWORD}",
            "password:\n  minimum: 8",
        ];
        assert_eq!(
            settings.map(|text| holds_secret("database.yml", text)),
            [true, false, false]
        );
    }
}
