#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Tells by its name whether a column, a key or an array holds labels.

namespace cufault::labels {

/// Without case, spaces and punctuation, so that "Class ID" is "class_id".
std::string simplified(std::string_view name);

/// Whether this is the wanted name or, if none is wanted, a usual one for labels.
bool may_be_label_key(std::string_view name, const std::optional<std::string>& wanted);

/// The indices of the names that fit best.
std::vector<std::size_t> label_keys(const std::vector<std::string>& names,
                                    const std::optional<std::string>& wanted);

struct Key {
  std::string name;  ///< Inside another, as "objects.category".
  bool is_numeric = false;
};

/// The index of the one key that holds the labels. Throws std::runtime_error if there is none, or
/// there are several. `noun` is the format's word for a key.
std::size_t choose_key(const std::vector<Key>& keys, const std::optional<std::string>& wanted,
                       std::string_view noun);

enum class ArrayRole { labels, inputs, unknown };

/// By a name such as "y_train" or "x_train".
ArrayRole role_of_array(std::string_view name);

}  // namespace cufault::labels
