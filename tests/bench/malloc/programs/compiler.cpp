// What g++ compiles: many templates, and enough code to optimise.
#include <map>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

template <class Table> std::string describe(const std::vector<std::string> &words)
{
    Table table;
    for (const auto &word : words)
        table[word].push_back(word.size());
    std::ostringstream text;
    for (const auto &entry : table)
        text << entry.first << entry.second.size();
    return text.str();
}

std::string describe_both(const std::vector<std::string> &words)
{
    return describe<std::map<std::string, std::vector<size_t>>>(words) +
           describe<std::unordered_map<std::string, std::vector<size_t>>>(words);
}
