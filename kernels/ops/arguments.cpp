#include "arguments.hpp"

#include <cstdint>
#include <functional>
#include <stdexcept>

#include <cufault/core/check_failure.hpp>

namespace cufault::ops {
namespace {

[[noreturn]] void refuse_argument(std::string_view operation, std::string_view name,
                                  const std::string& reason) {
  throw std::invalid_argument(std::string(operation) + ": `" + std::string(name) + "` " + reason);
}

}  // namespace

const Argument& Argument::holds_reals() const {
  if (is_integer(type_)) {
    refuse("must be fp32, fp16 or bf16, not " + std::string(name_of(type_)));
  }
  return *this;
}

const Argument& Argument::holds_integers() const {
  if (!is_integer(type_)) {
    refuse("must be int32 or int64, not " + std::string(name_of(type_)));
  }
  return *this;
}

const Argument& Argument::has_type(Type type) const {
  if (type_ != type) {
    refuse("must be " + std::string(name_of(type)) + ", not " + std::string(name_of(type_)));
  }
  return *this;
}

const Argument& Argument::has_rank(std::size_t rank) const {
  if (shape_->size() != rank) {
    refuse("must have rank " + std::to_string(rank) + ", but its shape is " + to_string(*shape_));
  }
  return *this;
}

const Argument& Argument::has_rank_from(std::size_t least) const {
  if (shape_->size() < least) {
    refuse("must have rank " + std::to_string(least) + " or more, but its shape is " +
           to_string(*shape_));
  }
  return *this;
}

const Argument& Argument::has_shape(const Shape& shape) const {
  if (*shape_ != shape) {
    refuse("must have the shape " + to_string(shape) + ", not " + to_string(*shape_));
  }
  return *this;
}

const Argument& Argument::is_apart_from(const Argument& other) const {
  constexpr std::less<> before;
  if (bytes_ > 0 && other.bytes_ > 0 && before(data_, other.data_ + other.bytes_) &&
      before(other.data_, data_ + bytes_)) {
    refuse("overlaps `" + std::string(other.name_) + "`");
  }
  return *this;
}

void Argument::refuse(const std::string& reason) const {
  refuse_argument(operation_, name_, reason);
}

std::size_t Argument::usable_bytes() const {
  std::size_t bytes = size_of(type_);
  try {
    bytes *= static_cast<std::size_t>(count_of(*shape_));
  } catch (const std::invalid_argument& error) {
    refuse(std::string("is unusable: ") + error.what());
  }
  if (bytes > 0 && data_ == nullptr) {
    refuse("is null, but its shape is " + to_string(*shape_));
  }
  if (reinterpret_cast<std::uintptr_t>(data_) % size_of(type_) != 0) {
    refuse("is not aligned to the " + std::to_string(size_of(type_)) + " bytes of " +
           std::string(name_of(type_)));
  }
  return bytes;
}

void require_between(std::string_view operation, std::string_view name, float value, float low,
                     float high) {
  if (value >= low && value <= high) {  // False for NaN.
    return;
  }
  refuse_argument(operation, name,
                  "must be from " + cufault::to_string(low) + " to " + cufault::to_string(high) +
                      ", not " + cufault::to_string(value));
}

}  // namespace cufault::ops
