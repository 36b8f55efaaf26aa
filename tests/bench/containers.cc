// SPDX-License-Identifier: GPL-2.0-or-later
// usage: containers SECONDS
// Two threads of ordinary C++: containers, strings, regular expressions and exceptions.
#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

using Words = std::vector<std::string>;

__attribute__((noinline)) static Words make_words(std::mt19937 &random)
{
	Words words;

	for (int i = 0; i < 3000; i++) {
		std::ostringstream word;

		word << "key" << random() % 1000 << '-' << random();
		words.push_back(word.str());
	}
	return words;
}

__attribute__((noinline)) static size_t count_keys(const Words &words)
{
	static const std::regex pattern("key([0-9]+)-[0-9]+");
	std::map<std::string, int> counts;
	std::smatch match;

	for (const std::string &word : words)
		if (std::regex_match(word, match, pattern))
			counts[match[1]]++;
	return counts.size();
}

__attribute__((noinline)) static size_t count_failures(const Words &words)
{
	size_t failures = 0;

	for (size_t i = 0; i < words.size(); i += 8) {
		try {
			std::stoi(words[i]);
		} catch (const std::invalid_argument &) {
			failures++;
		}
	}
	return failures;
}

__attribute__((noinline)) static void work(long seconds, size_t &sum)
{
	const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
	std::mt19937 random(std::random_device{}());

	while (std::chrono::steady_clock::now() < end) {
		Words words = make_words(random);

		std::sort(words.begin(), words.end());
		sum += count_keys(words) + count_failures(words);
	}
}

int main(int argc, char **argv)
try {
	const long seconds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
	size_t own = 0, others = 0;
	std::thread other(work, seconds, std::ref(others));

	work(seconds, own);
	other.join();
	return own + others == 0;
} catch (...) {
	return 1;
}
