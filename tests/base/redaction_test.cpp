#include <gmock/gmock.h>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>

#include "support/property.hpp"

namespace cufault {
namespace {

/// The arguments are separated by '|'.
std::string redacted_command(const std::string& arguments) {
  return join(Redactor(split(arguments, '|'), {}).command(), "|");
}

TEST(Redactor, ReplacesEachSecretWithAVariable) {
  const std::map<std::string, std::string> cases{
      {"--hf-token=abc", "--hf-token=${HF_TOKEN}"},
      {"--password|a b;'c|x", "--password|${PASSWORD}|x"},
      {"env|WANDB_API_KEY=a b|x", "env|WANDB_API_KEY=${WANDB_API_KEY}|x"},
      {"env|PGPASSWORD=1|CUDA_REGISTRY=abcd",
       "env|PGPASSWORD=${PGPASSWORD}|CUDA_REGISTRY=${CUDA_REGISTRY}"},
      {"env|HF_TOKEN_READ=aB3d|DB_PASSWORD_PROD=abc123",
       "env|HF_TOKEN_READ=${HF_TOKEN_READ}|DB_PASSWORD_PROD=${DB_PASSWORD_PROD}"},
      {"--api-keys|a,b|--creds=c", "--api-keys|${API_KEYS}|--creds=${CREDS}"},
      {"git+https://abc@host/x", "git+https://${URL_PASSWORD}@host/x"},
      {"+wandb.apiKey=abc", "+wandb.apiKey=${WANDB_APIKEY}"},
      {"sh|-c|TOKEN=abc run --secret 'a b'; x", "sh|-c|TOKEN=${TOKEN} run --secret '${SECRET}'; x"},
      {"--db=pg://me:p@ss@host:5/x", "--db=pg://me:${URL_PASSWORD}@host:5/x"},
      {"s3://id:ab/cd@bucket", "s3://id:${URL_PASSWORD}@bucket"},
      {"https://host/a?sig=abc&b=1", "https://host/a?sig=${SIG}&b=1"},
      {"-H|Authorization: Bearer abcdefgh", "-H|Authorization: Bearer ${AUTHORIZATION}"},
      {"-u|me:abc", "-u|me:${PASSWORD}"},
      {R"({"api_key": "abcdefgh", "n": 1})", R"({"api_key": "${API_KEY}", "n": 1})"},
      {"login|hf_abcdefghijklmnopqrst", "login|${TOKEN}"},
      {"--token=abcd|--token=efgh|abcd", "--token=${TOKEN}|--token=${TOKEN_2}|${TOKEN}"}};
  for (const auto& [given, shown] : cases) {
    EXPECT_EQ(redacted_command(given), shown);
  }
}

TEST(Redactor, LeavesLookAlikesReadable) {
  for (const char* const given :
       {"--max-tokens|128", "--tokenizer|bert", "--eos-token|</s>", "--pad_token_id=0",
        "--token-file|/run/secrets/hf", "--sort-key=loss", "--key-dim|64",
        "--use-auth-token|--fast", "auth=false", "sh|-c|run --token $HF_TOKEN",
        "https://host:80/a@b", "ssh://git@host/x", "env|CUDA_VISIBLE_DEVICES=0",
        "hf_hub_download_timeout", "--monkey=1", "--token-dropout=0.25", "--token-mode|fast"}) {
    EXPECT_EQ(redacted_command(given), given);
  }
}

TEST(Redactor, AShellLineNamesAVariableThatHoldsTheSecretOrIsUnset) {
  const Redactor redactor({"run", "--token=abcd", "", "--pwd", "a b"},
                          {{"HF_TOKEN", "abcd"}, {"PWD", "/home"}});
  EXPECT_EQ(redactor.shell_line(), R"(run --token="${HF_TOKEN:?}" '' --pwd "${PWD_2:?}")");
}

TEST(Redactor, FindsSecretsInOutput) {
  const Redactor redactor({"--password", "hunter2"}, {{"CUDA_X", "abcdef"}, {"PWD", "/home"}});
  EXPECT_EQ(redactor.redact("hunter2 xabcdefx /home token=new"),
            "${PASSWORD} x${CUDA_X}x /home token=<redacted>");
  EXPECT_EQ(redactor.redact("['--secret', 'a b']"), "['--secret', '<redacted>']");
  const std::string plain = "CUDA_ERROR_UNKNOWN: something\nPASS: everything\nnext token: 5";
  EXPECT_EQ(redactor.redact(plain), plain);
}

TEST(Redactor, TakesAnyMixOfItsSyntax) {
  test::expect_property([] {
    const auto pieces = *rc::gen::container<std::vector<std::string>>(
        rc::gen::element<std::string>("--token", "-u", "=", ":", " ", "'", "\"", "\\", "a", "://",
                                      "@", "/", "Bearer ", "PRIVATE KEY-----"));
    const Redactor redactor({join(pieces, ""), "x", "--password", "hunter2"}, {});
    RC_ASSERT(redactor.redact(join(pieces, "") + "hunter2").find("hunter2") == std::string::npos);
  });
}

}  // namespace
}  // namespace cufault
