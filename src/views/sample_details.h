#pragma once

#include "views/script_page.h"

namespace perflet::views {

// Prints the rarer fields of a sample, while the stream is at it.
class SampleDetails {
 public:
  using TextsFor = std::function<PlaceTexts&(PlaceFormat)>;

  struct Subject {
    Fields fields;
    const perfdata::Attribute& attribute;
    const perfdata::Sample& sample;
    const stacks::Thread& thread;
  };

  static constexpr Fields all{Field::addr,           Field::data_src,      Field::weight,
                              Field::ins_lat,        Field::retire_lat,    Field::cgroup,
                              Field::iregs,          Field::uregs,         Field::brstack,
                              Field::brstacksym,     Field::bpf_output,    Field::phys_addr,
                              Field::data_page_size, Field::code_page_size};

  SampleDetails(stacks::SampleStream& stream, ByteOrder order, TextsFor texts_for)
      : stream_(stream), order_(order), texts_for_(std::move(texts_for)) {}

  // Takes CGROUP records.
  void add_cgroup(const perfdata::Record& record);

  void print_before_stack(const Subject& it, TextBuffer& out);
  void print_after_stack(const Subject& it, TextBuffer& out);

  // Members of an object, each followed by a comma.
  void print_json(const Subject& it, TextBuffer& out);

 private:
  std::string_view text_at(Fields fields, const stacks::Thread& thread, u64 address);
  std::string_view cgroup_name(u64 id) const;
  void print_branches(const Subject& it, TextBuffer& out);
  void for_each_register(u64 mask, const perfdata::Registers& registers,
                         const std::function<void(std::string_view, u64)>& visit);

  stacks::SampleStream& stream_;
  ByteOrder order_;
  TextsFor texts_for_;
  std::map<u64, std::string> cgroups_;
  size_t data_source_width_ = 0;
};

}  // namespace perflet::views
